"""Child processes that start quickly and never outlive their parent."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from multiprocessing.process import BaseProcess
from typing import Any

import django
from django.db import connection

# A forked child has Django loaded already. Elsewhere forking is unsafe or absent.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


def start(target: Callable[..., None], *arguments: Any) -> BaseProcess:
    disconnect()
    context: Any = multiprocessing.get_context(START_METHOD)
    child: BaseProcess = context.Process(target=_run, args=(target, *arguments))
    child.start()
    return child


def disconnect() -> None:
    """No database connection may cross a fork."""
    connection.close()
    if connection.vendor == "postgresql":
        connection.close_pool()  # type: ignore[attr-defined]


def die_with_parent() -> None:
    """Otherwise `kill -9` of the parent would leave its children holding the port."""

    def watch(parent: BaseProcess) -> None:
        parent.join()
        os._exit(1)

    if parent := multiprocessing.parent_process():
        threading.Thread(target=watch, args=[parent], daemon=True).start()


def _run(target: Callable[..., None], *arguments: Any) -> None:
    die_with_parent()
    if START_METHOD == "spawn":
        django.setup()
    target(*arguments)
