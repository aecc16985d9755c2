"""Plays a role of a module: harness.py MODULE ROLE [NUMBER...]. Roles and reports are described in ../doc.go."""

import importlib
import os
import sys
import time
from collections.abc import Callable

URL = os.environ.get("REDIS_URL", "")


def report(word: str, n: int) -> None:
    # Past sys.stdout, which Celery turns into a logger.
    os.write(1, f"{word} {n}\n".encode())


def expect(got: object, want: object) -> None:
    assert got == want, f"got {got!r}, want {want!r}"


def until(done: Callable[[], object]) -> None:
    while not done():
        time.sleep(0.05)


def crash() -> None:
    """Has the test kill the server and start it again."""
    report("crash", 1)
    input()


if __name__ == "__main__":
    module, role, *numbers = sys.argv[1:]
    getattr(importlib.import_module(module), role)(*map(int, numbers))
