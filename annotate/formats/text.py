"""Bytes to text, and text that every database and file format can hold."""

import re

from rubrics.errors import Refusal

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def decode(data: bytes) -> str:
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if not text or text.isspace():
        raise Refusal("The file is empty.")
    return text


def is_storable(text: str) -> bool:
    return "\0" not in text and (text.isascii() or not _UNSTORABLE.search(text))


def storable(text: str) -> str:
    """PostgreSQL cannot hold a NUL, and UTF-8 cannot hold half of a surrogate pair."""
    return _UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", text)
