"""One rule for how often anything is measured: a quick thing often, a slow thing once."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def repeated(measure: Callable[[], T], *, most: int = 5, seconds: float = 10) -> list[T]:
    """No new repeat begins once `seconds` have gone."""
    deadline, results = time.perf_counter() + seconds, [measure()]
    while len(results) < most and time.perf_counter() < deadline:
        results.append(measure())
    return results


def timed(action: Callable[[], T]) -> tuple[float, T]:
    began = time.perf_counter()
    result = action()
    return time.perf_counter() - began, result
