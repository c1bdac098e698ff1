"""Faults in a file, gathered so that one message can list them all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rubrics.errors import Refusal

LISTED = 50


class Unmapped(Refusal):
    """A refusal that choosing other columns could lift. It carries what a page needs to ask."""

    def __init__(self, message: str, columns: list[str], mapping: dict[str, str]) -> None:
        super().__init__(message)
        self.columns = columns
        self.mapping = mapping


class Problems:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, place: str, message: str, *, column: str = "") -> None:
        if len(self.lines) == LISTED:
            raise Refusal(self._listing(f"More than {LISTED} problems. The first are"))
        where = f"{place}, column {quoted(column)}" if column else place
        self.lines.append(f"{where}: {message}")

    def refuse_if_any(self) -> None:
        if len(self.lines) > 1:
            raise Refusal(self._listing(f"{len(self.lines)} problems"))
        if self.lines:
            raise Refusal(self.lines[0])

    def _listing(self, heading: str) -> str:
        return "\n  ".join([f"{heading}:", *self.lines])


@contextmanager
def in_file(name: str) -> Iterator[None]:
    """Put the file's name before any refusal."""
    try:
        yield
    except Refusal as refusal:
        refusal.args = (f"{printable(name)}: {refusal}",)
        raise


def printable(text: str) -> str:
    """Control characters are spelt out, so that a file cannot send commands to a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def quoted(text: str) -> str:
    return f'"{printable(text[:60])}{"..." if len(text) > 60 else ""}"'


def some(names: Sequence[str], shown: int = 5) -> str:
    listed = ", ".join(printable(name[:60]) for name in names[:shown])
    return f"{listed} and {len(names) - shown:,} more" if len(names) > shown else listed
