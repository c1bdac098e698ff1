"""Wait for jobs, and give each a process of its own, whose memory goes back when it ends.

Models are imported late, since a spawned process loads this module before Django is set up.
"""

import logging
import multiprocessing
import os
import signal
import sys
import time

from django.db import DatabaseError, connection

from annotate.management import processes

JOBS_AT_ONCE = 3  # So that an hour of judging does not hold up an import.
POLL_SECONDS = 0.2
SWEEP_SECONDS = 30
GRACE_SECONDS = 5

logger = logging.getLogger(__name__)


def work() -> None:
    """Until a signal. A job that is cut off goes to the next worker."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, _stop)
    if sys.platform != "win32":
        os.nice(5)  # People who are rating come first.
    try:
        _poll()
    finally:
        _end_jobs()


def _poll() -> None:
    from annotate.workflow.jobs import claim_job
    from annotate.workflow.sweeping import sweep

    next_sweep = time.monotonic()
    while True:
        time.sleep(POLL_SECONDS)
        try:
            if len(multiprocessing.active_children()) < JOBS_AT_ONCE and (job := claim_job()):
                processes.start(_run, job.pk)
            if time.monotonic() > next_sweep:
                next_sweep = time.monotonic() + SWEEP_SECONDS
                sweep()
        except (DatabaseError, OSError) as error:
            logger.error("Jobs are on hold: %s", error)
            connection.close()
            time.sleep(2)


def _run(pk: int) -> None:
    from annotate.models import Job
    from annotate.workflow.jobs import run_job

    run_job(Job.objects.get(pk=pk))


def _stop(*_: object) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)  # Ctrl+C reaches the parent too, which signals again.
    raise SystemExit


def _end_jobs() -> None:
    running = multiprocessing.active_children()
    for job in running:
        job.terminate()
    for job in running:
        job.join(GRACE_SECONDS)
        job.kill()
