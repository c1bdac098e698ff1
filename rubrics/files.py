"""Rubric files: TOML to a rubric and back, and the hash that identifies one."""

import hashlib
import tomllib
from functools import cache
from pathlib import Path

import msgspec
import tomli_w

from rubrics.errors import Refusal
from rubrics.spec import Rubric

FORMAT = 1

DEFAULT_KEY = "ct-restated"
BUILT_IN_KEYS = (DEFAULT_KEY, "voice-drift")
DOCUMENT_KEY = "colleague-test"

_ROOT = Path(__file__).resolve().parent.parent
# A checkout keeps templates, static files and fixtures at the top; the wheel, under annotate/.
ASSETS = _ROOT / "annotate" if (_ROOT / "annotate" / "fixtures").is_dir() else _ROOT


def loads(text: str) -> Rubric:
    try:
        return msgspec.convert(tomllib.loads(text), Rubric)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise Refusal(f"This is not a rubric file: {error}.") from error


def dumps(rubric: Rubric) -> str:
    return tomli_w.dumps(msgspec.to_builtins(rubric), multiline_strings=True)


def sha256(rubric: Rubric) -> str:
    """Of the content, so that comments, layout and key order in the file do not matter."""
    return hashlib.sha256(msgspec.json.encode(rubric, order="sorted")).hexdigest()


@cache
def built_in(key: str) -> Rubric:
    return loads((ASSETS / "fixtures" / "rubrics" / f"{key}.toml").read_text("utf-8"))
