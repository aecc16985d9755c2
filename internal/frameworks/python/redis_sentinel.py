"""Feeds and works a stream through redis-py's Sentinel client."""

import os
import sys
import time
from collections.abc import Callable
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from harness import report

STREAM = os.environ["STREAM"]
PASSWORD = os.environ["PASSWORD"] or None
NODES = [(host, int(port)) for host, port in (node.split(":") for node in os.environ["SENTINELS"].split(","))]

options: dict[str, object] = {"password": PASSWORD}
if STREAM.endswith("no back-off"):
    # By default it tries a Sentinel that is down for some seconds before it asks the next.
    options["retry"] = Retry(NoBackoff(), 0)
client: Any = redis.Sentinel(NODES, password=PASSWORD, sentinel_kwargs=options).master_for("broker")


def forever(step: Callable[[], None]) -> None:
    while True:
        try:
            step()
        except redis.ConnectionError as error:
            print(error, file=sys.stderr)
        time.sleep(0.01)


def add() -> None:
    job = time.time_ns() // 1_000_000
    client.xadd(STREAM, {"job": job})
    report("accepted", job)


def take() -> None:
    """Also reads its own pending entries: those whose delivery was stored, but whose reply was lost."""
    for start in "0", ">":
        [(_, entries)] = client.xreadgroup("workers", "a", {STREAM: start}, block=0)
        for entry, fields in entries:
            report("ran", int(fields[b"job"]))
            client.xack(STREAM, "workers", entry)


def feed() -> None:
    forever(add)


def work() -> None:
    forever(take)
