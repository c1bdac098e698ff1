"""The seeded work that every tool is given: three 0-3 questions, a note, three raters an item."""

import random
from collections.abc import Iterator, Sequence

DIMENSIONS = ("relevance", "context", "tone")
HOTKEYS = ("1234", "qwer", "asdf")  # For the peers: a row for each dimension, a key for each score.
RATERS_PER_ITEM = 3
RATERS = 16
PASSWORD = "correct-horse-42"
VOCABULARY = """account answer because billing change customer delivery detail error explain help
however invoice message order please policy problem question reason refund request service should
support thanks the to update with you your a and can for is it of that we will"""


def items(count: int) -> Iterator[dict[str, str]]:
    """A 60-character query that starts with the item's number, and a 600-character response."""
    rng, words = random.Random(1), VOCABULARY.split()
    for number in range(count):
        query = f"Item-{number:06d} " + " ".join(rng.choices(words, k=30))
        yield {"query": query[:60], "response": " ".join(rng.choices(words, k=200))[:600]}


def ratings(count: int) -> Iterator[tuple[int, int, list[int]]]:
    """Item number, rater number and scores for the first `count` items. Raters mostly agree."""
    rng = random.Random(2)
    for number in range(count):
        truth = rng.choices(range(4), k=len(DIMENSIONS))
        for seat in range(RATERS_PER_ITEM):
            scores = [score if rng.random() < 0.7 else rng.randrange(4) for score in truth]
            yield number, (number * RATERS_PER_ITEM + seat) % RATERS, scores


def hotkeys(scores: Sequence[int]) -> list[str]:
    return [row[score] for row, score in zip(HOTKEYS, scores, strict=True)]
