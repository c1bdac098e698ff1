"""The only way in which a rubric version is stored."""

import re
from typing import Any

from rubrics import files
from rubrics.models import RubricVersion
from rubrics.spec import Rubric


def publish(*, rubric: Rubric, owner: str = "") -> RubricVersion:
    return RubricVersion.objects.create(**_columns(rubric), owner=owner)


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
        "version_order": re.sub(r"\d+", lambda number: number[0].zfill(20), rubric.version),
        "sha256": files.sha256(rubric),
        "source": files.dumps(rubric),
    }
