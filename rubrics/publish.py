"""The only way in which a rubric version is stored."""

from typing import Any

from django.db import IntegrityError, transaction

from rubrics import checks, files, lineage
from rubrics.draft import Draft
from rubrics.errors import Refusal
from rubrics.models import RubricVersion
from rubrics.spec import Rubric


def publish(
    *, draft: Draft, author: str = "", administrator: bool = False, rules_confirmed: bool = False
) -> RubricVersion:
    """`author` is a username, or blank for whoever runs the installation."""
    if same := vet(draft=draft, author=author, administrator=administrator):
        return same
    if draft.assumes_rules and not rules_confirmed:
        raise Refusal(f"The rules of {draft.rubric.reference} have not been confirmed.")
    earlier = RubricVersion.objects.filter(key=draft.rubric.key).first()
    try:
        with transaction.atomic():
            return RubricVersion.objects.create(
                **_columns(draft.rubric),
                owner=earlier.owner if earlier else author,
                provenance=draft.provenance,
            )
    except IntegrityError:
        # Someone published it in the meantime: either the same content, or a refusal.
        if same := vet(draft=draft, author=author, administrator=administrator):
            return same
        raise


def vet(*, draft: Draft, author: str = "", administrator: bool = False) -> RubricVersion | None:
    """Refuse what may not be published. Returns the stored version if this is already one."""
    rubric = draft.rubric
    if draft.conflicts:
        reason = f"The document does not fit the rules of {files.DEFAULT_KEY}:"
        advice = "\nOpen it in the editor, or save it as TOML, and set the rules there."
        raise Refusal("\n- ".join([reason, *draft.conflicts]) + advice)
    checks.check(rubric)
    stored = list(RubricVersion.objects.all())
    sha256 = files.sha256(rubric)
    if same := next((each for each in stored if each.sha256 == sha256), None):
        return same
    owns_key = all(
        each.is_owned_by(author, administrator=administrator)
        for each in stored
        if each.key == rubric.key
    )
    lineage.check_place(rubric, [each.spec for each in stored], owns_key=owns_key)
    return None


def install_built_ins(using: str = "default") -> None:
    for key in files.BUILT_IN_KEYS:
        rubric = files.built_in(key)
        RubricVersion.objects.using(using).get_or_create(
            key=key, version=rubric.version, defaults={**_columns(rubric), "built_in": True}
        )


def _columns(rubric: Rubric) -> dict[str, Any]:
    return {
        "key": rubric.key,
        "version": rubric.version,
        "version_order": lineage.version_order(rubric.version),
        "sha256": files.sha256(rubric),
        "source": files.dumps(rubric),
    }
