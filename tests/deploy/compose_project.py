"""deploy/compose.yaml under a name and on ports of its own."""

import json
import os
import secrets

from harness import PROGRAM, ROOT, wait_until
from monitoring import free_address
from tools import TOOLS, run


class Project:
    def __init__(self, image, *overrides, **variables):
        self.files = [f"--file={file}" for file in (ROOT / "deploy/compose.yaml", *overrides)]
        self.name = f"tilewire-test-{secrets.token_hex(4)}"
        self.server, self.prometheus = free_address(), free_address()
        self.environment = os.environ | {
            "TILEWIRE_IMAGE": image,
            "TILEWIRE_PORT": self.server.split(":")[1],
            "PROMETHEUS_PORT": self.prometheus.split(":")[1],
            **variables,
        }

    def __enter__(self):
        return self

    def __exit__(self, *_):
        print(self.compose("logs", "--tail=30", check=False).stdout)
        self.compose("--profile=*", "down", "--volumes", "--remove-orphans", "--timeout=5")

    def command(self, *arguments):
        return [
            str(each)
            for each in (TOOLS / "docker-compose", f"--project-name={self.name}", *self.files, *arguments)
        ]

    def compose(self, *arguments, **options):
        return run(*self.command(*arguments), env=self.environment, **options)

    def containers(self, *services):
        names = self.compose("ps", "--all", "--quiet", *services).stdout.split()
        return json.loads(run("docker", "inspect", *names).stdout)

    def workers(self):
        done = run(
            PROGRAM, "status", "--json", "--server", self.server, "--credentials", self.client, check=False
        )
        return json.loads(done.stdout)["workers"] if done.returncode == 0 else []

    def await_workers(self, count):
        wait_until(lambda: sum(not worker["draining"] for worker in self.workers()) == count)

    def fetch_credentials(self, folder):
        self.compose("cp", "credentials:/etc/tilewire/credentials/client", folder)
        self.client = folder / "client"
