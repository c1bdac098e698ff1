"""A Markdown table, as pasted from a memo or a ticket."""

import re
from collections.abc import Collection

from annotate.formats import limits
from annotate.formats.problems import Problems
from annotate.formats.table import Table, from_grid

_RULE = re.compile(r"^ *\|(?: *:?-+:? *\|)+ *\r?$", re.MULTILINE)
_BAR = re.compile(r"(?<!\\)\|")
_FENCED = re.compile(r"\s*```\w*\r?\n(.*\n)```\s*", re.DOTALL)


def unfenced(text: str) -> str:
    """Without the code fence that a chat window puts around a file."""
    return fenced[1] if (fenced := _FENCED.fullmatch(text)) else text


def matches(text: str) -> bool:
    """After a double quote, the table may be part of a response in a CSV file."""
    rule = _RULE.search(text, 0, 10_000)
    return rule is not None and '"' not in text[: rule.start()]


def table(text: str, expected: Collection[str], problems: Problems) -> Table:
    limits.check_shape(rows=text.count("\n"))
    lines = (line.strip() for line in text.split("\n"))
    grid = (_cells(line) for line in lines if line.startswith("|") and not _RULE.match(line))
    return from_grid("Markdown table", grid, expected, problems)


def _cells(line: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in _BAR.split(line.removesuffix("|"))[1:]]
