"""TLS, tokens, tickets and the limits of each client."""

import json
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import grpc
import pytest
from harness import Process, copier, graph, loaded, node, noise, refusal, saved, tilewire, wait_until
from numpy.testing import assert_array_equal
from secured import INVERT, OPTIONS, Caller, Code, Duplex, Secured, module, refused, spec

LIMITS = {"other": "", "few": "streams=2 graphs=2", "small": "memory=1MiB", "hasty": "compile=1us"}
LIMITS["careless"] = LIMITS["returning"] = LIMITS["hasty"]
PIXEL = {"a": {"image": {"format": "u8", "width": 1, "height": 1, "data": "AA=="}}}
LINKS = ["socket", "grpc"]

pytestmark = pytest.mark.usefixtures("importable_stubs")


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """It outlives all that is tried on it, and then no secret may be in its logs."""
    with Secured(tmp_path_factory.mktemp("secured"), **LIMITS) as cluster:
        yield cluster
        assert [cluster.worker.stop(), cluster.server.stop()] == [0, 0]
        log = cluster.log.read_text()
        secrets = [file.read_text().strip() for file in cluster.root.glob("*/token")]
        secrets += [file.read_text().splitlines()[1] for file in cluster.root.glob("*/*.key")]
        assert "joined" in log and not [secret for secret in secrets if secret in log]


def contents(root):
    return {file: file.read_bytes() for file in Path(root).glob("*/*")}


def test_credentials_are_made_once_and_only_added_to():
    listed = tilewire("credentials", "s", "--host", "head.example.com").stdout.split()
    first = contents("s")
    assert sorted(listed) == sorted(map(str, first)) and len(first) == 12
    assert all(file.stat().st_mode & 0o077 == 0 for file in first if file.suffix != ".crt")
    assert tilewire("credentials", "s", "--host", "HEAD.example.com").stdout == ""
    assert contents("s") == first

    tilewire("credentials", "s", "--host", "10.1.2.3", "--client", "camera")
    changed = {str(file) for file, content in contents("s").items() if first.get(file) != content}
    assert changed == {f"s/{name}" for name in ["server/tls.crt", "server/tokens"]} | {
        f"s/client-camera/{name}" for name in ["ca.crt", "token"]
    }
    for name in (["-verify_ip", "10.1.2.3"], ["-verify_hostname", "head.example.com"]):
        check = ["openssl", "verify", "-x509_strict", "-CAfile", "s/client/ca.crt", *name, "s/server/tls.crt"]
        subprocess.run(check, check=True)

    shutil.rmtree("s/authority")
    assert tilewire("credentials", "s").stdout == ""
    assert "authority/ca.key" in refusal("credentials", "s", "--host", "more")
    assert "without a port" in refusal("credentials", "s", "--host", "a,IP:1.2.3.4")
    assert "letters, digits" in refusal("credentials", "s", "--client", "../up")


@pytest.mark.parametrize("path", [[], ["--no-shm"], ["--gateway"]])
def test_a_client_with_its_folder_runs_a_graph(secured, path):
    files = ("-i", saved(noise(9, 9), "in.npy"), "-o", "out.npy")
    folder = secured.root / "client"
    tilewire("run", copier(), *files, "--server", secured.address, "--credentials", folder, *path)
    assert_array_equal(loaded("out.npy"), noise(9, 9))


def test_a_certificate_is_renewed_before_it_expires():
    tilewire("credentials", "s")
    sign = "openssl req -new -key s/worker/tls.key -subj /CN=w -addext subjectAltName=DNS:tilewire-worker"
    sign += " -addext basicConstraints=CA:FALSE -CA s/authority/ca.crt -CAkey s/authority/ca.key -days"
    for days, renewed in [(100, []), (80, ["s/worker/tls.crt"])]:
        Path("s/worker/tls.crt").write_bytes(subprocess.check_output([*sign.split(), str(days)]))
        assert tilewire("credentials", "s").stdout.split() == renewed
    assert tilewire("credentials", "s").stdout == ""


def test_revoking_a_token_ends_what_it_began_although_its_holder_has_another():
    def restart_without(folder):
        table = cluster.root / "server/tokens"
        table.write_text(table.read_text().replace(cluster.token(folder), f"the-next-token-of-the-{folder}"))
        cluster.server.stop(signal.SIGKILL)
        cluster.start_server()

    with Secured(Path()) as cluster:
        mine = cluster.client()
        with mine.placed() as placement, cluster.link(placement, mine.token) as link:
            assert link.read().HasField("welcome")
            restart_without("client")
            assert link.read().HasField("goodbye")
            assert "has had its token revoked" in cluster.log.read_text()
        restart_without("worker")
        assert cluster.worker.popen.wait(30) == 2


def test_credentials_come_from_the_environment_too(secured, monkeypatch):
    status = ("status", "--server", secured.address)
    assert "TILEWIRE_CREDENTIALS" in refusal(*status)
    Path("mine").mkdir()
    shutil.copy(secured.root / "client/ca.crt", "mine")
    monkeypatch.setenv("TILEWIRE_CREDENTIALS", "mine")
    assert "wants a token" in refusal(*status)
    Path("mine/token").write_bytes(b"\xef\xbb\xbf" + secured.token("client").encode() + b" \r\n")
    assert json.loads(tilewire(*status, "--json").stdout)["workers"][0]["name"] == "w"
    monkeypatch.setenv("TILEWIRE_TOKEN", "f" * 32)
    assert "does not know that token" in refusal(*status)
    # Clusters of its own stay plain.
    tilewire("run", copier(), "-i", saved(noise(9, 9), "in.npy"), "-o", "out.npy")
    with Process("up", "--listen", "127.0.0.1:0", "--no-calibration") as up:
        assert "does not use TLS" in refusal("status", "--server", up.address())


def test_a_certificate_that_does_not_fit_is_named(secured):
    tilewire("credentials", "foreign")
    assert "does not vouch" in refusal(
        "status", "--server", secured.address, "--credentials", "foreign/client"
    )
    worker = secured.client().call("ListWorkers").workers[0].endpoint.address
    mine = ("--credentials", secured.root / "client")
    assert "is not for '127.0.0.1'" in refusal("status", "--server", worker, *mine)


def test_health_needs_tls_but_no_token(secured):
    worker = secured.client().call("ListWorkers").workers[0].endpoint.address
    for daemon in (["--server", secured.address], ["--worker", worker]):
        assert tilewire("health", *daemon, "--credentials", secured.root / "server").stdout == "serving\n"
        assert "wants TLS" in refusal("health", *daemon, code=1)


def test_every_call_refuses_a_missing_token_a_wrong_one_and_a_workers(secured):
    methods = module("vision_graph_pb2").DESCRIPTOR.services_by_name["VisionGraph"].methods
    channel = secured.channel(certified=True)
    cases = {None: Code.UNAUTHENTICATED, "f" * 32: Code.UNAUTHENTICATED}
    for token, code in (cases | {secured.token("worker"): Code.PERMISSION_DENIED}).items():
        caller = Caller(channel, token)
        for method in methods:
            with refused(code, "token"):
                if method.name in ("OpenStream", "StreamFrames"):
                    with caller.stream(method.name, spec=spec()) as call:
                        call.read()
                else:
                    caller.call(method.name)
    with grpc.insecure_channel(secured.address, OPTIONS) as plain, refused(Code.UNAVAILABLE):
        Caller(plain, secured.token("client")).call("ListWorkers")


def test_joining_needs_a_workers_token_and_a_workers_certificate(secured, monkeypatch):
    join = secured.channel().stream_stream("/tilewire.cluster.v1.Cluster/Join")
    metadata = [("authorization", "Bearer " + secured.token("worker"))]
    with refused(Code.UNAUTHENTICATED, "certificate"), Duplex(join, b"", metadata) as call:
        call.read()
    work = ("worker", "--server", secured.address, "--no-calibration")
    assert "wants TLS" in refusal(*work)
    assert "tls.crt is missing" in refusal(*work, "--credentials", secured.root / "client")
    assert "tilewire-worker" in refusal(*work, "--credentials", secured.root / "server")
    monkeypatch.setenv("TILEWIRE_TOKEN", secured.token("client"))
    assert "a client's token" in refusal(*work, "--credentials", secured.root / "worker")


@pytest.mark.parametrize("over", LINKS)
def test_a_ticket_opens_one_stream_for_one_client_once(secured, over):
    mine, other = secured.client(), secured.client("other")
    with mine.placed() as placement, other.placed() as theirs:
        assert secured.greet(placement, mine.token, over, ticket="0" * 32) == Code.PERMISSION_DENIED
        assert secured.greet(placement, mine.token, over, ticket="") == Code.PERMISSION_DENIED
        assert (
            secured.greet(placement, mine.token, over, stream_id=theirs.stream_id) == Code.PERMISSION_DENIED
        )
        assert secured.greet(theirs, mine.token, over) == Code.UNAUTHENTICATED
        assert secured.greet(placement, "", over) == Code.UNAUTHENTICATED
        assert secured.greet(placement, mine.token, over, True, from_worker="w") == Code.PERMISSION_DENIED
        assert secured.greet(placement, mine.token, over) == Code.OK
        assert secured.greet(placement, mine.token, over) in (Code.ALREADY_EXISTS, Code.NOT_FOUND)
        assert placement.ticket not in secured.log.read_text()


def test_a_link_between_workers_needs_a_workers_certificate(secured):
    mine = secured.client()
    with mine.placed() as placement:
        assert secured.greet(placement, mine.token, "grpc", from_worker="w") == Code.UNAUTHENTICATED


def test_an_expired_ticket_is_refused():
    with Secured(Path(), "--ticket-lifetime=50ms") as cluster, cluster.client().placed() as placement:
        wait_until(lambda: "ticket expired" in cluster.log.read_text())
        assert {cluster.greet(placement, cluster.token("client"), over) for over in LINKS} == {Code.NOT_FOUND}


def test_another_clients_stream_cannot_be_resumed(secured):
    mine = secured.client()
    with mine.placed() as placement:
        resume = {"streamId": placement.stream_id, "epoch": 1, "ticket": placement.ticket}
        for caller, ticket in [(secured.client("other"), placement.ticket), (mine, "0" * 32)]:
            opening = {"spec": spec(), "resume": resume | {"ticket": ticket}}
            with refused(Code.PERMISSION_DENIED), caller.stream("OpenStream", **opening) as call:
                call.read()
        assert secured.greet(placement, mine.token, "socket") == Code.OK
        with mine.stream("OpenStream", spec=spec(), resume=resume) as call:
            assert call.read().placement.epoch == 2


def test_the_limit_on_streams_covers_the_gateway_and_spares_other_clients(secured):
    few = secured.client("few")
    past = (Code.RESOURCE_EXHAUSTED, "client 'few' is 2 open streams")
    with few.placed(), few.stream("StreamFrames", spec=spec()) as gateway:
        assert gateway.read().HasField("opened")
        with refused(*past), few.placed():
            pass
        with refused(*past):
            few.call("Run", graph=INVERT, inputs=PIXEL)
        assert secured.client().call("Run", graph=INVERT, inputs=PIXEL).outputs["out"].image.data == b"\xff"
    for _ in range(20):
        few.call("Run", graph=INVERT, inputs=PIXEL)


def test_gateway_calls_that_never_become_streams_are_limited_too(secured):
    """Each waits for its constant input."""
    waiting = graph(node("add", "a b", "out"), a="u8", b="u8")
    waiting["inputs"][1] |= {"constant": True, "width": 8, "height": 8}
    few = secured.client("few")
    with ExitStack() as stack, refused(Code.RESOURCE_EXHAUSTED, "2 open streams"):
        for _ in range(20):
            stack.enter_context(few.stream("StreamFrames", spec=spec(graph=waiting))).read()
    assert secured.client().call("Run", graph=INVERT, inputs=PIXEL).outputs["out"].image.data == b"\xff"


def test_a_run_of_a_bad_graph_costs_compile_time(secured):
    careless = secured.client("careless")
    for code in (Code.INVALID_ARGUMENT, Code.RESOURCE_EXHAUSTED):
        with refused(code):
            careless.call("Run", graph=graph(node("no_such_op", "a", "out")), inputs=PIXEL)


def test_the_limit_on_memory_adds_up_a_clients_streams(secured):
    small = secured.client("small")
    with (
        small.placed(side=300),
        refused(Code.RESOURCE_EXHAUSTED, "1.0 MiB of memory"),
        small.placed(side=300),
    ):
        pass
    with small.placed(side=300) as placement:
        assert placement.epoch == 1


def test_a_client_that_has_used_its_compile_time_is_told_when_to_come_back(secured):
    hasty = secured.client("hasty")
    hasty.call("VerifyGraph", graph=INVERT)
    for method in ("VerifyGraph", "StoreGraph", "Run"):
        with refused(Code.RESOURCE_EXHAUSTED, "compile time a minute; try again in"):
            hasty.call(method, graph=INVERT)
    with refused(Code.RESOURCE_EXHAUSTED, "compile time"), hasty.placed():
        pass
    assert hasty.call("ListWorkers").workers


def test_a_client_in_debt_keeps_its_stream_and_only_its_refusals_are_counted(secured):
    returning = secured.client("returning")
    with returning.placed() as placement:
        before = returning.call("ListWorkers").activity
        with refused(Code.RESOURCE_EXHAUSTED, "compile time"):
            returning.call("Run", graph=INVERT, inputs=PIXEL)
        resume = {"streamId": placement.stream_id, "epoch": 1, "ticket": placement.ticket}
        with returning.stream("OpenStream", spec=spec(), resume=resume) as call:
            assert call.read().placement.epoch == 2
        after = returning.call("ListWorkers").activity
    assert (after.admitted, after.refused) == (before.admitted, before.refused + 1)


def test_stored_graphs_are_counted_and_stay_their_clients(secured):
    few, other = secured.client("few"), secured.client("other")
    graphs = [graph(node(op, "a", "out")) for op in ("not", "box_3x3", "erode_3x3")]
    shared = few.call("StoreGraph", graph=graphs[0], alias="mine").stored.graph_id
    few.call("StoreGraph", graph=graphs[1])
    few.call("StoreGraph", graph=graphs[1])
    with refused(Code.RESOURCE_EXHAUSTED, "2 stored graphs"):
        few.call("StoreGraph", graph=graphs[2])
    with refused(Code.PERMISSION_DENIED, "another client"):
        other.call("DeleteGraph", graphId="mine")
    with refused(Code.PERMISSION_DENIED, "another client"):
        other.call("StoreGraph", graph=graphs[2], alias="mine")
    other.call("StoreGraph", graph=graphs[0])
    few.call("DeleteGraph", graphId="mine")
    assert not other.call("GetGraph", graphId=shared).stored.aliases
    few.call("StoreGraph", graph=graphs[2])


def test_a_public_address_needs_credentials_or_insecure(secured):
    listen = ("--listen", "0.0.0.0:0")
    assert "--insecure" in refusal("server", *listen)
    with Process("up", *listen, "--no-calibration", "--credentials", secured.root) as up:
        address = up.address().replace("0.0.0.0", "localhost")
        assert (
            "worker-1"
            in tilewire("status", "--server", address, "--credentials", secured.root / "client").stdout
        )


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("tokens", "# none\n", "list no tokens"),
        ("tokens", "client a {0}\nclient b {0}", "line 2"),
        ("tokens", "{0}", "write 'client NAME TOKEN"),
        ("tokens", "client {0} name", "16 to 512"),
        ("tokens", "client a {0} streams=-1", "word 4"),
        ("tokens", "client a {0} memory=lots {0}", "word 4"),
        ("tls.key", "{0}", "tls.key"),
        ("tls.crt", "", "it is empty"),
    ],
)
def test_bad_credentials_are_refused_without_quoting_them(secured, file, content, words):
    shutil.copytree(secured.root / "server", "bad")
    Path("bad", file).write_text(content.format("5ec2e7" * 5))
    error = refusal("server", "--listen", "127.0.0.1:0", "--credentials", "bad")
    assert words in error and "5ec2e7" not in error


def test_tokens_are_read_as_editors_save_them(secured, monkeypatch):
    token = secured.token("client")
    monkeypatch.setenv(
        "TILEWIRE_TOKENS", f"\ufeff# ours\r\n\r\n  client\ta  {token} memory=1.5GB # note \r\n"
    )
    with Process("server", "--listen", "127.0.0.1:0", "--credentials", secured.root / "server") as server:
        status = ("status", "--server", server.address(), "--credentials")
        tilewire(*status, secured.root / "client")
        assert "does not know" in refusal(*status, secured.root / "client-other")
