"""A Markdown table, as pasted from a memo or a ticket."""

import re
from collections.abc import Collection

from annotate.formats import limits
from annotate.formats.problems import Problems
from annotate.formats.table import Table, from_grid

# The line under the header. The bars at either end of a line may be left out.
_RULE = re.compile(r" *\|?(?: *:?-+:? *\|)+(?: *:?-+:?)? *")
_LINE_END = re.compile(r"\r\n?|\n")
_BAR = re.compile(r"(?<!\\)\|")
_FENCED = re.compile(r"\s*```\w*\r?\n(.*\n)```\s*", re.DOTALL)


def unfenced(text: str) -> str:
    """Without the code fence that a chat window puts around a file."""
    return fenced[1] if (fenced := _FENCED.fullmatch(text)) else text


def matches(text: str) -> bool:
    return _rule(text) is not None


def table(text: str, expected: Collection[str], problems: Problems) -> Table:
    limits.check_shape(rows=max(map(text.count, "\r\n")))
    start = "|" if (_rule(text) or "").lstrip().startswith("|") else ""
    lines = (line.strip() for line in _LINE_END.split(text))
    rows = (line for line in lines if line.startswith(start) and _BAR.search(line))
    grid = (_cells(row) for row in rows if not _RULE.fullmatch(row))
    return from_grid("Markdown table", grid, expected, problems)


def _rule(text: str) -> str | None:
    """After a double quote, the table may be part of a response in a CSV file."""
    lines = _LINE_END.split(text[:10_000].partition('"')[0])
    return next(filter(_RULE.fullmatch, lines), None)


def _cells(row: str) -> list[str]:
    cells = _BAR.split(row.removeprefix("|"))
    return [cell.strip().replace("\\|", "|") for cell in (cells if cells[-1] else cells[:-1])]
