"""JSON objects of no particular tool: each key is a column."""

from collections.abc import Iterator

from annotate.formats.documents import Entry, Json, numbered
from annotate.formats.names import KNOWN, plain

NAME = "JSON"

_GROUPS = ("metadata", "scores")


def matches(first: Json) -> bool:
    return True


def rows(entries: list[Entry]) -> Iterator[Entry]:
    for place, entry in _unwrapped(entries):
        yield place, flattened(entry)


def flattened(entry: Json) -> Json:
    """Metadata and scores by dimension become columns, under the entry's own."""
    for group in _GROUPS:
        if isinstance(entry.get(group), dict):
            rest = {key: value for key, value in entry.items() if key != group}
            entry = rest | {
                f"{group}.{key}" if key in rest else key: value
                for key, value in entry[group].items()
            }
    return entry


def _unwrapped(entries: list[Entry]) -> list[Entry]:
    """The list in a lone wrapper such as {"data": [...]}."""
    wrapper = entries[0][1]
    lists = [
        value
        for key, value in wrapper.items()
        if isinstance(value, list)
        and value
        and all(isinstance(member, dict) for member in value)
        and plain(key) not in KNOWN
    ]
    is_row = len(KNOWN.intersection(map(plain, wrapper))) > 1
    return numbered(lists[0]) if len(entries) == len(lists) == 1 and not is_row else entries
