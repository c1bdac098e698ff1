"""What every reader produces, whatever the file looked like."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from rubrics.spec import Scores

RaterKind = Literal["person", "model"]
ContextTag = Literal["", "required", "optional", "not_applicable"]


@dataclass(slots=True, kw_only=True)
class RatingRecord:
    rater: str  # Empty for a judge that the file does not name.
    kind: RaterKind = "person"
    scores: Scores  # As recorded: on the rubric's scale, with no ceiling applied.
    path: str = ""
    patterns: tuple[str, ...] = ()
    note: str = ""
    unsure: bool = False
    blind: bool = True
    confidence: float | None = None
    recorded_verdict: str = ""
    rated_at: datetime | None = None


@dataclass(slots=True, kw_only=True)
class ResponseRecord:
    """One response, with at most one rating from each rater. Unique by run and key."""

    place: str  # Where it is in the file, for messages: "row 2", "line 7".
    run: str = ""  # Empty unless the file itself names runs.
    key: str
    query: str
    text: str
    cut_short: bool = False
    category: str = ""
    path: str = ""
    history: list[dict[str, str]] = field(default_factory=list)  # Each has a role and content.
    context: str = ""
    context_tag: ContextTag = ""
    fresh_account: bool = False
    extra: dict[str, str] = field(default_factory=dict)  # Other columns, where not blank.
    ratings: list[RatingRecord] = field(default_factory=list)


@dataclass(slots=True, kw_only=True)
class Reading:
    """What was understood from one file."""

    format: str  # In words, for the preview: "retest CSV".
    responses: list[ResponseRecord]
    name: str = ""
    columns: list[str] = field(default_factory=list)  # As the file spells them.
    mapping: dict[str, str] = field(default_factory=dict)  # Field or dimension key to column.
    chosen: dict[str, str] = field(default_factory=dict)  # The part that a person asked for.
    rater_columns: list[str] = field(default_factory=list)  # Like "Ana R" and "judge_tone".
    other_columns: list[str] = field(default_factory=list)
    has_texts: bool = True  # If not, it holds only ratings, of responses imported earlier.
    warnings: list[str] = field(default_factory=list)
