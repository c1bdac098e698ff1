"""A document as headings, tables and lines, whether it is Markdown or was copied from a page."""

import re
from dataclasses import dataclass, field

from markdown_it import MarkdownIt

from rubrics.errors import Refusal
from rubrics.limits import LONGEST_DOCUMENT

_MARKDOWN = MarkdownIt("commonmark", {"html": False})
_HEADING = re.compile(r"#{1,6}\s+(.*)")
_RULE = re.compile(r"[\s|:*_=-]*")
_CELL_BORDER = re.compile(r"(?<!\\)\||\t")


@dataclass
class Block:
    line: int
    source: str  # As written.
    text: str  # Without Markdown's marks.
    is_heading: bool = False
    header: list[str] = field(default_factory=list)  # In lower case. Only a table has one.
    rows: list[list[str]] = field(default_factory=list)

    @property
    def is_anchor_table(self) -> bool:
        return self.header[:1] == ["score"]

    @property
    def is_example_table(self) -> bool:
        return self.header[:2] in (["dim", "score"], ["dimension", "score"])


def read_blocks(document: str) -> list[Block]:
    """Only anchor and example tables count as tables: any other may be part of a response."""
    if len(document) > LONGEST_DOCUMENT:
        raise Refusal(f"A rubric document may have up to {LONGEST_DOCUMENT:,} characters.")
    blocks: list[Block] = []
    for number, line in enumerate(document.splitlines(), start=1):
        source = line.rstrip()
        in_table = bool(blocks and blocks[-1].header)
        if _RULE.fullmatch(source) and (in_table or "|" not in source):
            continue
        cells = _cells(source)
        table = Block(number, source, "", header=[cell.lower() for cell in cells])
        if table.is_anchor_table or table.is_example_table:
            blocks.append(table)
        elif cells and in_table:
            if blocks[-1].source.endswith("|") and not source.endswith("|"):
                raise Refusal(f'Line {number}: a row must be on one line, and end with "|".')
            blocks[-1].rows.append(cells)
        elif heading := _HEADING.fullmatch(source.strip()):
            blocks.append(Block(number, source, _plain(heading[1]), is_heading=True))
        else:
            blocks.append(Block(number, source, _plain(source)))
    return blocks


def _cells(line: str) -> list[str]:
    cells = _CELL_BORDER.split(line.strip().removeprefix("|").removesuffix("|"))
    return [_plain(cell) for cell in cells] if len(cells) > 1 and line[0] != ">" else []


def _plain(markdown: str) -> str:
    tokens = _MARKDOWN.parseInline(markdown.strip())[0].children or []
    return "".join(token.content for token in tokens).strip()
