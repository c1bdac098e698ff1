"""What a score set holds."""

from dataclasses import dataclass
from typing import Any

from annotate.score_sets.tables import ItemRow, RatingRow, RulingRow, WaiverRow
from rubrics.spec import Part, Rubric

# A change to a table, the manifest or the report makes a new format. Older ones stay verifiable.
FORMAT = 1


class Rules(Part, frozen=True, kw_only=True):
    """The settings under which the ratings became final scores and a decision."""

    judge: str | None
    closed: bool
    disagreement_gap: int
    min_pass: float
    max_regressions: int


class Baseline(Part, frozen=True, kw_only=True):
    run: str
    judge: str | None
    # Unwaived queries that it passed, or still could, and this run lacks: verdicts by id.
    missing: dict[str, str]


class Manifest(Part, frozen=True, kw_only=True):
    format: int
    name: str
    provisional: bool
    pseudonymous: bool
    study: str
    run: str
    frozen_by: str
    frozen_at: str
    rubric: str
    rubric_sha256: str
    rules: Rules
    baseline: Baseline | None
    # These three are worked out from the tables.
    summary: dict[str, Any] = {}
    reliability: dict[str, dict[str, Any]] = {}
    findings: list[str] = []


@dataclass(frozen=True, kw_only=True)
class Contents:
    manifest: Manifest
    rubric: Rubric
    scores: list[ItemRow]
    ratings: list[RatingRow]
    rulings: list[RulingRow]
    waivers: list[WaiverRow]
