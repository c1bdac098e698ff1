"""The production server: granian's web processes, and one more that waits for jobs."""

import errno
import gc
import os
import socket
import sys
from collections.abc import Callable
from functools import cache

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


def serve(*, address: str, port: int, workers: int, announce: Callable[[], None]) -> None:
    """Until a signal, and then until the requests in hand are answered."""
    jobs = processes.start(worker.work)  # First, so that it carries no views.
    try:
        _serve_pages(address, port, workers, announce)
    finally:
        jobs.terminate()
        jobs.join()


def _serve_pages(address: str, port: int, workers: int, announce: Callable[[], None]) -> None:
    _application()
    gc.freeze()  # The collector would otherwise touch, and so copy, every page after the fork.
    WorkerProcess._spawn_method = processes.START_METHOD  # granian has no setting for this.
    server = MPServer(
        "colleague",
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
    server.on_startup(announce)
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
