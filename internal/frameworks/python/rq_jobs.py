import time
from datetime import UTC, datetime, timedelta

from redis import Redis
from rq import Queue, Retry, Worker
from rq.job import Job, JobStatus

from harness import URL, expect, report, until

redis = Redis.from_url(URL)
queue = Queue(connection=redis)


def square(n: int) -> int:
    return n * n


def flaky(counter: str, failures: int) -> object:
    attempt = redis.incr(counter)
    if attempt in range(failures + 1):
        raise ValueError("not yet")
    return attempt


def numbered(n: int) -> None:
    report("ran", n)


def work() -> None:
    Worker([queue], connection=redis).work(with_scheduler=True)


def result(job: Job) -> object:
    until(lambda: job.get_status() == JobStatus.FINISHED)
    return job.return_value()


def tour() -> None:
    plain = queue.enqueue(square, 7)
    outcome = plain.latest_result(timeout=60)  # blocks on the job's stream of results
    expect(outcome and outcome.return_value, 49)

    due = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=2)
    delayed = queue.enqueue_at(due, time.time)
    dependent = queue.enqueue(time.time, depends_on=delayed)
    first, second = result(delayed), result(dependent)
    assert isinstance(first, float) and isinstance(second, float)
    assert due.timestamp() <= first <= second

    expect(result(queue.enqueue(flaky, "retried", 2, retry=Retry(max=2, interval=1))), 3)

    doomed = queue.enqueue(flaky, "doomed", 2, retry=Retry(max=1))
    until(lambda: doomed in queue.failed_job_registry)
    failure = doomed.latest_result()
    assert failure and "ValueError: not yet" in str(failure.exc_string)
    doomed.requeue()
    expect(result(doomed), 3)

    expect(Worker.count(queue=queue), 1)

    unserved = Queue("unserved", connection=redis)
    unserved.enqueue_many([Queue.prepare_data(square, (n,)) for n in range(3)])
    expect(unserved.empty(), 3)


def produce(start: int, stop: int) -> None:
    for n in range(start, stop):
        if n % 10 == 0:
            queue.enqueue_in(timedelta(hours=1), numbered, n)
        else:
            queue.enqueue(numbered, n)
        report("accepted", n)


def audit() -> None:
    until(queue.is_empty)
    # In the order in which a job passes through them, so that none slips by.
    ids = queue.intermediate_queue.get_job_ids()
    for registry in queue.started_job_registry, queue.failed_job_registry, queue.scheduled_job_registry:
        ids += registry.get_job_ids()
    # RQ schedules an ID before it stores the job, so an enqueue that was cut short can leave an ID alone.
    for job in filter(None, Job.fetch_many(ids, connection=redis)):
        report("held", job.args[0])
