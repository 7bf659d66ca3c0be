import threading

import pytest
from harness import PROGRAM, wait_until

import tilewire as tw


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TILEWIRE_PROGRAM", str(PROGRAM))
    for name in ("TILEWIRE_SERVER", "TILEWIRE_CREDENTIALS", "TILEWIRE_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    yield
    wait_until(lambda: not any(thread.name.startswith("tilewire") for thread in threading.enumerate()))


@pytest.fixture(scope="session")
def cluster():
    with tw.local(threads=2, program=PROGRAM) as client:
        yield client


@pytest.fixture(params=["shared_memory", "gateway"])
def path(request):
    return request.param
