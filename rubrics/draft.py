"""A rubric that is not yet published, and what was assumed in reading it."""

from dataclasses import dataclass, field

from rubrics.outline import Statement, outline
from rubrics.spec import Rubric


@dataclass(frozen=True)
class Draft:
    rubric: Rubric
    # The rest is for the owner's document.
    provenance: list[tuple[str, str]] = field(default_factory=list)  # A part, and its origin.
    assumes_rules: bool = False
    conflicts: list[str] = field(default_factory=list)  # Between its prose and those rules.

    @property
    def rules(self) -> list[Statement]:
        return [statement for statement in outline(self.rubric) if statement.kind == "scoring"]
