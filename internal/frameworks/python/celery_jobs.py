import json
import time

from celery import Celery, Task, chord
from redis import Redis

from harness import URL, expect, report, until

app = Celery(broker=URL, backend=URL)


@app.task
def square(n: int) -> int:
    return n * n


@app.task
def total(numbers: list[int]) -> int:
    return sum(numbers)


@app.task
def clock() -> float:
    return time.time()


@app.task(bind=True, autoretry_for=[ValueError], max_retries=2, default_retry_delay=1)
def flaky(task: Task, failures: int) -> int:
    retries: int = task.request.retries
    if retries < failures:
        raise ValueError("not yet")
    return retries


@app.task
def numbered(n: int) -> None:
    report("ran", n)
    time.sleep(0.02)


def work() -> None:
    # The default is a process for each core.
    app.worker_main(["worker", "--concurrency", "2"])


def tour() -> None:
    expect(square.delay(7).get(), 49)

    due = time.time() + 1
    assert clock.apply_async(countdown=1).get() >= due

    retried, doomed = flaky.delay(2), flaky.delay(3)
    expect(retried.get(), 2)
    expect(repr(doomed.get(propagate=False)), "ValueError('not yet')")
    expect(doomed.state, "FAILURE")

    expect((square.s(2) | square.s() | square.s())().get(), 256)
    expect(chord(square.s(n) for n in range(5))(total.s()).get(), 30)

    # Remote control goes over pub/sub. It returns at the first answer.
    expect(len(app.control.ping(limit=1, timeout=60)), 1)


def produce(start: int, stop: int) -> None:
    for n in range(start, stop):
        numbered.apply_async([n], countdown=3600 if n % 10 == 0 else None)
        report("accepted", n)


def audit() -> None:
    # Celery has no call that lists what workers have taken: it is in the hash "unacked".
    redis = Redis.from_url(URL)
    until(lambda: redis.llen("celery") == 0)
    for _, entry in redis.hscan_iter("unacked"):
        message, _exchange, _routing_key = json.loads(entry)
        report("held", int(message["headers"]["argsrepr"].strip("[(,)]")))
