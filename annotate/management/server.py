"""The production server: granian's web processes, and background jobs."""

import errno
import gc
import os
import socket
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels
from granian.server.mp import MPServer, WorkerProcess

from annotate.management import processes, worker
from rubrics.errors import Refusal

THREADS = 4
GRACE_SECONDS = 10


def free_address(host: str, port: int) -> str:
    """The host as a number. granian alone would share a taken port without a word."""
    try:
        address = host if ":" in host else socket.gethostbyname(host)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((address, port), family=family).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Refusal(f"Port {port} is in use. Choose another with --port.") from error
        raise Refusal(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    return address


class Server(MPServer):
    """Its first process has nothing to do but watch the others, so it also waits for jobs."""

    def __init__(self, announce: Callable[[], None], **options: Any) -> None:
        super().__init__("colleague", **options)
        self.announce, self.stopping = announce, threading.Event()
        self.jobs = threading.Thread(target=worker.work, args=[self.stopping], daemon=True)

    def startup(self, spawn_target: Any, target_loader: Any) -> None:
        processes.disconnect()
        WorkerProcess._spawn_method = processes.START_METHOD  # granian has no setting for this.
        super().startup(spawn_target, target_loader)  # type: ignore[no-untyped-call]
        # From here on the database is open, so a web process that dies is replaced without a fork.
        WorkerProcess._spawn_method = "spawn"
        self.jobs.start()
        self.announce()

    def shutdown(self, exit_code: int = 0) -> None:
        self.stopping.set()
        try:
            super().shutdown(exit_code)  # type: ignore[no-untyped-call]
        finally:
            self.jobs.join(GRACE_SECONDS)


def serve(*, address: str, port: int, workers: int, announce: Callable[[], None]) -> None:
    """Until a signal, and then until the requests in hand are answered."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # So that one page cannot take every core.
    _application()
    gc.freeze()  # The collector would otherwise touch, and so copy, every page after the fork.
    server = Server(
        announce,
        address=address,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=workers,
        blocking_threads=THREADS,
        backlog=4096,
        respawn_failed_workers=True,
        respawn_interval=0,
        workers_kill_timeout=GRACE_SECONDS,
        log_level=LogLevels.error,
        log_dictconfig={**settings.LOGGING, "loggers": dict(settings.LOGGING["loggers"])},
    )
    server.serve(target_loader=_start_web_process, wrap_loader=False)


def share_at(url: str, host: str) -> None:
    """As if COLLEAGUE_PUBLIC_URL had been set, for this process and those that it starts."""
    os.environ["COLLEAGUE_PUBLIC_URL"] = settings.PUBLIC_URL = url
    settings.ALLOWED_HOSTS.append(host)


def _start_web_process() -> WSGIHandler:
    processes.die_with_parent()
    # A save yields at each query, and beside a slow page would wait 5 ms to go on each time.
    sys.setswitchinterval(0.0005)
    return _application()


@cache
def _application() -> WSGIHandler:
    application = get_wsgi_application()
    reverse("home")  # Imports every view.
    return application
