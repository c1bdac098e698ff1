"""A response as its user saw it. Nothing in it runs, loads or disappears."""

import re
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

LONGEST = 200_000  # Characters. Past this a response is shown as plain text.

# HTML is escaped, not removed, so that <thinking> stays visible. Links, images and their
# definitions stay as typed: an image would tell another host that the page was read, and a link
# hides the address that a rater may need to judge.
AS_TYPED = ["autolink", "entity", "html_block", "html_inline", "image", "link", "reference"]
NOT_WORDS = re.compile(r"[\W_]+")


def to_html(text: str) -> str:
    parser = _parser()
    if len(text) <= LONGEST:
        tokens = parser.parse(text)
        if _loses_nothing(text, tokens):
            return str(parser.renderer.render(tokens, parser.options, {}))
    return f"<pre>{escape(text)}</pre>"


def _loses_nothing(text: str, tokens: list[Any]) -> bool:
    """Markdown drops a table's surplus cells, and whatever is nested too deeply."""
    kept = "".join(token.content + token.info for token in tokens)
    return len(NOT_WORDS.sub("", kept)) >= len(NOT_WORDS.sub("", text))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.enable(["table", "strikethrough"]).disable(AS_TYPED)
    parser.core.ruler.push("fit_page", _fit_page)
    return parser


def _fit_page(state: Any) -> None:
    """Keep the response's headings out of the page's outline, and styles out of its markup."""
    for token in state.tokens:
        if token.type.startswith("heading_"):
            token.tag = "p"
            if token.nesting == 1:
                token.attrSet("class", "heading")
        elif style := token.attrs.pop("style", ""):
            token.attrSet("class", style.removeprefix("text-align:"))
        elif token.type == "fence" and token.info:
            token.attrSet("data-language", token.info)
