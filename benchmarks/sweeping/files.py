"""Seeded files such as a team would import: responses with a judge's scores, then people's."""

import csv
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

KEYS = ("R", "C", "T")
RATERS_PER_ITEM = 3
UNRATED_SHARE = 0.03
LEAST_UNRATED = 24
CATEGORIES = (
    "calendar", "tasks", "search", "status", "greeting", "billing", "documents", "code review",
    "planning", "small talk", "security", "überblick",
)  # fmt: skip
VOCABULARY = """the the the a a to to of and and is in that for you your with on it this we can
sprint milestone backlog release review meeting Tuesday deadline blocked estimate draft owner
customer priority dependency migration dashboard roadmap summary yesterday probably three open
closed should because however suggest café naïve 会议 it's don't 42 Q3 50% R&D <draft> "ready" """
WORDS = VOCABULARY.split()
FIRST_DAY = datetime(2025, 1, 6, 9, tzinfo=UTC)

Row = dict[str, object]


@dataclass(frozen=True)
class Shape:
    items: int  # In each run.
    runs: int = 2
    raters: int = 12

    @property
    def labels(self) -> list[str]:
        return [f"build-{number:03d}" for number in range(1, self.runs + 1)]


def responses(shape: Shape, labels: Iterable[str]) -> Iterator[Row]:
    """The judge misses one in two hundred, and most responses change from run to run."""
    for label in labels:
        for number in range(shape.items):
            asked, rng = random.Random(number), random.Random(f"judge {label} {number}")
            scores = _noisy(rng, _truth(label, number), slips=0.12)
            yield {
                "run": label,
                "id": f"q{number}",
                "category": asked.choice(CATEGORIES),
                "query": _sentence(asked, asked.randint(3, 30)),
                "reference_context": _paragraph(asked) if asked.random() < 0.2 else "",
                "response": _markdown(rng if rng.random() < 0.8 else asked),
                "path": rng.choices(("normal", "degraded", "error", "decline"), (92, 3, 2, 3))[0],
                "rater": "",
                "rater_kind": "",
                **dict.fromkeys((*KEYS, "confidence"), ""),
            } | (_judged(rng, scores) if rng.random() > 0.005 else {})


def ratings(shape: Shape, labels: Iterable[str]) -> Iterator[Row]:
    """People mostly agree, some are noisier than others, and the last items wait for them."""
    unrated = max(LEAST_UNRATED, round(shape.items * UNRATED_SHARE))
    for label in labels:
        rng, day = random.Random(f"people {label}"), shape.labels.index(label)
        for number in range(shape.items - unrated):
            truth = _truth(label, number)
            for rater in rng.sample(range(shape.raters), RATERS_PER_ITEM):
                yield {
                    "run": label,
                    "id": f"q{number}",
                    "rater": f"Rater {rater + 1}",
                    **_noisy(rng, truth, slips=0.08 + 0.03 * (rater % 5)),
                    "note": _sentence(rng, rng.randint(4, 25)) if rng.random() < 0.15 else "",
                    "rated_at": (FIRST_DAY + timedelta(day + number / shape.items)).isoformat(),
                }


def write(path: Path, rows: Iterator[Row]) -> Path:
    first = next(rows)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(first))
        writer.writeheader()
        writer.writerow(first)
        writer.writerows(rows)
    return path


def _truth(label: str, number: int) -> list[int]:
    """A query keeps its quality in most runs."""
    rng = random.Random(f"{label} {number}")
    source = rng if rng.random() < 0.2 else random.Random(-number - 1)
    return source.choices(range(4), (3, 10, 35, 52), k=len(KEYS))


def _noisy(rng: random.Random, truth: list[int], *, slips: float) -> Row:
    moved = (score + rng.choice((-1, 1)) * (rng.random() < slips) for score in truth)
    return {key: min(max(score, 0), 3) for key, score in zip(KEYS, moved, strict=True)}


def _judged(rng: random.Random, scores: Row) -> Row:
    confidence = round(rng.betavariate(9, 1.6), 2)
    return {"rater": "judge-1", "rater_kind": "model", "confidence": confidence, **scores}


def _markdown(rng: random.Random) -> str:
    """Mostly a few lines, and now and then several screens."""
    blocks = rng.choices(
        (_paragraph, _bullets, _heading, _code, _table),
        (12, 4, 2, 1, 1),
        k=min(1 + int(rng.lognormvariate(0.4, 0.9)), 80),
    )
    return "\n\n".join(block(rng) for block in blocks)


def _sentence(rng: random.Random, words: int) -> str:
    return " ".join(rng.choices(WORDS, k=words)).capitalize() + "."


def _paragraph(rng: random.Random) -> str:
    return " ".join(_sentence(rng, rng.randint(5, 22)) for _ in range(rng.randint(1, 4)))


def _bullets(rng: random.Random) -> str:
    lines = (f"- **{rng.choice(WORDS)}**: {_sentence(rng, 8)}" for _ in range(rng.randint(2, 6)))
    return "\n".join(lines)


def _heading(rng: random.Random) -> str:
    return f"## {_sentence(rng, 3)}"


def _code(rng: random.Random) -> str:
    return f"```python\nfor task in backlog[:{rng.randint(2, 99)}]:\n    print(task.owner)\n```"


def _table(rng: random.Random) -> str:
    rows = (f"| {_sentence(rng, 3)} | {rng.randint(1, 30)} |" for _ in range(rng.randint(2, 8)))
    return "\n".join(["| Task | Days |", "|---|---|", *rows])
