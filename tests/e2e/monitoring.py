"""Reads daemons' metrics and a Prometheus server's answers."""

import json
import math
import os
import re
import socket
import subprocess
import urllib.parse
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from harness import ROOT

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "tilewire"
PROMETHEUS = CACHE / "prometheus/usr/bin/prometheus"
PROMTOOL = CACHE / "prometheus/usr/bin/promtool"


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen(list(map(str, arguments)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"127.0.0.1:{listener.getsockname()[1]}"


def fetch(address, path, method="GET"):
    request = urllib.request.Request(f"http://{address}{path}", method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as reply:
        return reply.read().decode()


class Scrape:
    def __init__(self, address):
        lines = [line for line in fetch(address, "/metrics").splitlines() if not line.startswith("#")]
        self.series = {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines)}

    def names(self):
        return {re.sub(r"(_bucket|_sum|_count)?(\{.*)?$", "", name, count=1) for name in self.series}

    def sum(self, metric, **labels):
        values = [
            value
            for name, value in self.series.items()
            if name.split("{")[0] == f"tilewire_{metric}"
            and all(f'{k}="{v}"' in name for k, v in labels.items())
        ]
        assert values, (metric, labels)
        return sum(values)


def query(prometheus, expression):
    """The finite values that the expression has now. None while the server starts."""
    try:
        answer = json.loads(
            fetch(prometheus, "/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
        )
    except OSError as error:
        assert getattr(error, "code", 503) == 503, (expression, error)
        return []
    return [value for series in answer["data"]["result"] if math.isfinite(value := float(series["value"][1]))]


def panel_queries(span):
    """Of every dashboard, with Grafana's variables filled in."""
    return [
        target["expr"].replace("$__rate_interval", span).replace("$__range", span)
        for path in sorted(ROOT.glob("dashboards/grafana/*.json"))
        for panel in json.loads(path.read_text())["panels"]
        for target in panel["targets"]
    ]
