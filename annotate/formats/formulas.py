"""Keeps a spreadsheet from running a CSV cell as a formula, in a way that can be undone."""

import re

# Text that already has apostrophes before such a start gets one more, so that exactly one can
# always be taken off again.
_RISKY = re.compile(r"'*(?:[\t\r]|\s*[-=+@＝＋－＠])")


def escape(text: str) -> str:
    return f"'{text}" if _RISKY.match(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text
