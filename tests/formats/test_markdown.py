import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate.formats.markdown import to_html

PIECES = ["word", "7", "é", " ", "\n", "\n\n", "|", "|---|", "> ", "- ", "1. ", "```", "`", "*"]
PIECES += ["# ", "[", "]", "(", ")", ": ", "!", "<", ">", "<b>", "&amp;", "\\", "    ", '"']


def test_tables_lists_and_code_are_drawn():
    page = to_html("| a | b |\n|--:|---|\n| 1 | 2 |\n\n1. **one**\n\n```py\nx < y\n```")
    for part in ('<td class="right">1', "<ol>", "<strong>one", "x &lt; y"):
        assert part in page


@pytest.mark.parametrize(
    "text",
    ["| a |\n|---|\n| 1 | hidden |", "[ref]: hidden", "<!-- hidden -->", "> " * 40 + "hidden"],
)
def test_what_markdown_would_drop_is_shown(text):
    assert "hidden" in to_html(text)


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_word_is_lost_and_no_markup_gets_through(text):
    page = to_html(text)
    allowed = "p|br|pre|code|em|strong|ul|ol|li|blockquote|hr|table|thead|tbody|tr|th|td"
    assert not re.search(rf"<(?!/?({allowed})\b)", page)
    assert html.unescape(page).count("word") >= text.count("word")
