"""The state folder, under kill -9, on a full disk and after damage."""

import itertools
import random
import signal
import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import grpc
import pytest
from harness import refusal
from secured import INVERT, OPTIONS, Caller, Code, Logged, Secured, message, refused

SERVER = ("server", "--listen", "127.0.0.1:0", "--state-dir", "state")
FILE = Path("state/tilewire.db")

pytestmark = pytest.mark.usefixtures("importable_stubs")


@contextmanager
def serving(wrapper=()):
    with (
        Logged(Path("log"), *SERVER, wrapper=wrapper) as server,
        grpc.insecure_channel(server.address(), OPTIONS) as channel,
    ):
        yield server, Caller(channel)


def store(caller, name, padding=0):
    caller.call("StoreGraph", graph=INVERT | {"name": name + "." * padding}, alias=name)


def aliases(caller):
    return {alias for stored in caller.call("ListGraphs", pageSize=1000).graphs for alias in stored.aliases}


def test_every_acknowledged_write_survives_a_kill():
    names, acknowledged, delays = map(str, itertools.count()), set(), random.Random(1)
    for _ in range(8):
        with serving() as (server, caller), suppress(grpc.RpcError):
            assert acknowledged <= aliases(caller)
            for count, name in enumerate(itertools.islice(names, 100)):
                store(caller, name)
                acknowledged.add(name)
                if count == 0:
                    threading.Timer(delays.uniform(0, 0.03), server.popen.kill).start()
    with serving() as (_, caller):
        assert len(acknowledged) >= 8 and acknowledged <= aliases(caller)


def test_a_full_disk_refuses_writes_and_loses_nothing():
    Path("state").mkdir()
    small_disk = (
        "unshare",
        "--mount",
        "sh",
        "-c",
        'mount -t tmpfs -o size=128k none state && exec "$@"',
        "sh",
    )
    if subprocess.run([*small_disk, "true"], capture_output=True).returncode != 0:
        pytest.skip("mounting a file system is not permitted")
    with serving(small_disk) as (server, caller):
        kept = set()
        with refused(Code.RESOURCE_EXHAUSTED, "is full"):
            for name in map(str, range(1000)):
                store(caller, name, padding=250)
                kept.add(name)
        assert kept and aliases(caller) == kept
        saved = Path(f"/proc/{server.popen.pid}/cwd", FILE).read_bytes()
    FILE.write_bytes(saved)
    with serving() as (_, caller):
        assert aliases(caller) == kept


def test_one_changed_byte_is_noticed_and_the_file_left_alone():
    with serving() as (server, caller):
        store(caller, "some", padding=20)
        assert server.stop() == 0
    damaged = FILE.read_bytes().replace(b"some....", b"same....")
    FILE.write_bytes(damaged)
    assert "is damaged" in refusal(*SERVER)
    assert FILE.read_bytes() == damaged


def test_the_first_schema_is_upgraded():
    FILE.parent.mkdir()
    with closing(sqlite3.connect(FILE)) as old, old:
        old.executescript("""
            CREATE TABLE costs (name BLOB PRIMARY KEY, value REAL, samples INTEGER);
            CREATE TABLE graphs (id BLOB PRIMARY KEY, message BLOB);
            CREATE TABLE aliases (alias BLOB PRIMARY KEY, id BLOB);
            PRAGMA application_id = 0x54574952; PRAGMA user_version = 1;""")
        graph = message("StoreGraphRequest", {"graph": INVERT}).graph
        old.execute("INSERT INTO graphs VALUES (?, ?)", (b"01", graph.SerializeToString()))
        old.execute("INSERT INTO aliases VALUES (?, ?)", (b"old", b"01"))
    with serving() as (_, caller):
        assert caller.call("GetGraph", graphId="old").graph == graph
        caller.call("DeleteGraph", graphId="old")
    with serving() as (_, caller):
        assert not caller.call("ListGraphs").graphs


def test_graphs_keep_their_clients_across_a_restart():
    with Secured(Path(), "--state-dir=state", other="") as cluster:
        store(cluster.client(), "mine")
        cluster.server.stop(signal.SIGKILL)
        cluster.start_server()
        with refused(Code.PERMISSION_DENIED):
            cluster.client("other").call("DeleteGraph", graphId="mine")
        cluster.client().call("DeleteGraph", graphId="mine")
