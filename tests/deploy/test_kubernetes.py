"""The manifests, applied to a real API server, etcd and controller manager. There is no node, so no pod runs;
the containers' commands run on this host instead, with their volumes as folders."""

import base64
import json
import os
import re
import secrets
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import CANNY, PROGRAM, ROOT, noise, saved, wait_until
from monitoring import Scrape, free_address, running
from tools import TOOLS, run


class Api:
    def __init__(self, folder, address, token):
        self.folder, self.address = folder, address
        self.config = self.config_for("admin", token)

    def config_for(self, user, token):
        cluster = {
            "server": f"https://{self.address}",
            "certificate-authority": str(self.folder / "apiserver.crt"),
        }
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": user, "user": {"token": token}}],
            "contexts": [
                {"name": "test", "context": {"cluster": "test", "user": user, "namespace": "tilewire"}}
            ],
            "current-context": "test",
        }
        return saved(config, self.folder / f"{user}.json")

    def kubectl(self, *arguments, config=None, **options):
        flags = (f"--kubeconfig={config or self.config}", f"--cache-dir={self.folder / 'cache'}")
        return run(TOOLS / "kubectl", *flags, *arguments, **options)

    def get(self, *arguments):
        return json.loads(self.kubectl("get", *arguments, "--output=json").stdout)

    def pods(self, selector):
        return self.get("pods", "--selector", selector)["items"]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    etcd, peer, address, token = (
        f"http://{free_address()}",
        f"http://{free_address()}",
        free_address(),
        secrets.token_hex(),
    )
    key = folder / "accounts.key"
    run("openssl", "genrsa", "-out", key)
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    api = Api(folder, address, token)
    with ExitStack() as stack:

        def start(program, **flags):
            log = stack.enter_context((folder / f"{program}.log").open("w"))
            arguments = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
            stack.enter_context(running(TOOLS / program, *arguments, stdout=log, stderr=log))

        start(
            "etcd",
            data_dir=folder / "etcd",
            listen_client_urls=etcd,
            advertise_client_urls=etcd,
            listen_peer_urls=peer,
        )
        start(
            "kube-apiserver",
            etcd_servers=etcd,
            cert_dir=folder,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            endpoint_reconciler_type="none",
            secure_port=address.split(":")[1],
            authorization_mode="RBAC",
            token_auth_file=folder / "tokens.csv",
            service_account_issuer="tests",
            service_account_key_file=key,
            service_account_signing_key_file=key,
            service_cluster_ip_range="10.96.0.0/24",
        )
        wait_until(lambda: api.kubectl("get", "--raw=/readyz", check=False).stdout == "ok")
        start("kube-controller-manager", kubeconfig=api.config, secure_port=0, leader_elect="false")
        manifests = ROOT / "deploy/kubernetes/gpu"
        applied = api.kubectl("apply", "--validate=strict", "--warnings-as-errors", "--kustomize", manifests)
        assert applied.stdout.count(" created") == 13
        wait_until(lambda: len(api.pods("app.kubernetes.io/name=tilewire")) >= 4)
        yield api


def test_controllers_make_pods_that_the_restricted_policy_admits(api):
    assert len(api.pods("target=cpu")) == 2  # The autoscaler's least.
    assert [pod["status"]["qosClass"] for pod in api.pods("target=cpu")] == ["Guaranteed"] * 2
    (gpu,) = api.pods("target=cuda")[0]["spec"]["containers"]
    assert (gpu["image"], gpu["resources"]["limits"]["nvidia.com/gpu"]) == ("tilewire-cuda", "1")
    assert "--target=cuda" in gpu["args"]
    assert api.get("persistentvolumeclaim", "state-coordinator-0")["spec"]["resources"]["requests"]["storage"]
    privileged = api.kubectl("run", "unconfined", "--image=tilewire", "--dry-run=server", check=False)
    assert "violates PodSecurity" in privileged.stderr


def test_selectors_pick_the_right_pods(api):
    selector = ",".join(
        f"{key}={value}" for key, value in api.get("service", "coordinator")["spec"]["selector"].items()
    )
    assert [pod["metadata"]["name"] for pod in api.pods(selector)] == ["coordinator-0"]
    for target, pods in (("cpu", 2), ("cuda", 1)):
        name = f"{target}-workers"
        wait_until(lambda: api.get("pdb", name)["status"]["expectedPods"] == pods)  # noqa: B023
        scaler = api.get("hpa", name)["spec"]
        assert scaler["scaleTargetRef"]["name"] == name
        assert scaler["metrics"][0]["external"]["metric"]["selector"]["matchLabels"] == {"target": target}


class Host:
    """Runs a container's commands here: with its folders below the working one, and with free ports."""

    def __init__(self):
        self.ports = {port: free_address() for port in ("7470", "7471", "9470", "9471")}
        self.values = {"NAMESPACE": "tilewire", "POD_NAME": "a-pod", "POD_IP": "127.0.0.1"}

    def translate(self, text):
        text = re.sub(r"\$\((\w+)\)", lambda found: self.values[found[1]], text)
        text = re.sub(r"[\w.]+:(\d{4})$", lambda found: self.ports[found[1]], text)
        return re.sub(r"(^|=)/", rf"\1{Path.cwd()}/", text)

    def launch(self, how, container, arguments=None, **options):
        variables = {
            each["name"]: self.translate(each["value"]) for each in container["env"] if "value" in each
        }
        return how(
            PROGRAM,
            *map(self.translate, arguments or container["args"]),
            env=os.environ | variables,
            **options,
        )

    def await_probes(self, container):
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            arguments = container[probe]["exec"]["command"][1:]
            wait_until(lambda: self.launch(run, container, arguments, check=False).returncode == 0)  # noqa: B023


def unpack(api, secret, folder):
    folder.mkdir(parents=True)
    for name, content in api.get("secret", secret)["data"].items():
        (folder / name).write_bytes(base64.b64decode(content))
        (folder / name).chmod(0o440)


def test_the_pods_commands_make_a_secured_cluster(api):
    host, coordinator = Host(), api.get("pod", "coordinator-0")["spec"]
    make, publish = coordinator["initContainers"]
    account = api.config_for("coordinator", api.kubectl("create", "token", "coordinator").stdout.strip())
    versions = []
    for _ in range(2):  # A restart changes nothing.
        host.launch(run, make)
        for mount in publish["volumeMounts"]:
            path = Path(host.translate(mount["mountPath"]))
            path.parent.mkdir(parents=True, exist_ok=True)
            if mount["name"] == "state":
                run("cp", "-rT", Path("var/lib/tilewire") / mount["subPath"], path)
            elif "subPath" in mount:
                path.write_text(api.get("configmap", mount["name"])["data"][mount["subPath"]])
        api.kubectl(*map(host.translate, publish["args"]), config=account)
        versions.append([secret["data"] for secret in api.get("secrets")["items"]])
    assert len(versions[0]) == 2 and versions[0] == versions[1]
    assert (
        "forbidden" in api.kubectl("create", "secret", "generic", "other", config=account, check=False).stderr
    )

    pod = api.pods("target=cpu")[0]["spec"]
    (server,), (worker,) = coordinator["containers"], pod["containers"]
    unpack(
        api,
        pod["volumes"][0]["secret"]["secretName"],
        Path(host.translate(worker["volumeMounts"][0]["mountPath"])),
    )
    unpack(api, "tilewire-client", Path("client"))
    with (
        host.launch(running, server),
        host.launch(running, worker, stdout=subprocess.PIPE, text=True) as process,
    ):
        assert process.stdout.readline().startswith("worker a-pod joined")
        host.await_probes(server)
        host.await_probes(worker)
        job = (
            PROGRAM,
            "bench",
            CANNY,
            "-i",
            saved(noise(48, 64, 3), "a.npy"),
            "--server",
            host.ports["7470"],
        )
        assert json.loads(run(*job, "--json", "--no-shm", "--credentials", "client").stdout)["on_time"] == 100
        assert run(*job, check=False).returncode != 0
        metric = api.get("hpa", "cpu-workers")["spec"]["metrics"][0]["external"]["metric"]
        assert Scrape(host.ports["9470"]).sum(metric["name"].removeprefix("tilewire_"), target="cpu") >= 0
