from django.db import connection

from annotate.models import Job
from annotate.workflow.jobs import cancel_job, claim_job


def test_a_job_cancelled_as_a_worker_picks_it_up_stays_cancelled(study):
    job = Job.objects.create(study=study)
    to_cancel = [job]

    def cancel_before_the_claim(execute, sql, *rest):
        if sql.startswith("UPDATE") and to_cancel:
            cancel_job(to_cancel.pop())
        return execute(sql, *rest)

    with connection.execute_wrapper(cancel_before_the_claim):
        assert claim_job() is None
    assert Job.objects.get().state == "cancelled"
