from pathlib import Path

import pytest

from annotate.formats.reading import read
from rubrics.errors import Refusal
from rubrics.files import built_in

SAMPLES = Path(__file__).parent.parent / "samples"


@pytest.fixture
def reading():
    """Read text, bytes, or a sample given as a Path."""

    def reading(source, rubric="ct-restated", **options):
        if isinstance(source, Path):
            source = (SAMPLES / source).read_bytes()
        data = source.encode() if isinstance(source, str) else source
        return read(data, name="file.csv", rubric=built_in(rubric), **options)

    return reading


@pytest.fixture
def refusal(reading):
    def refusal(source, **options):
        with pytest.raises(Refusal) as caught:
            reading(source, **options)
        return str(caught.value)

    return refusal
