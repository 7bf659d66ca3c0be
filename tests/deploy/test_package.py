"""The package, in a container that has only a minimal Debian and what it depends on."""

import numpy as np
import pytest
from harness import CANNY, PROGRAM, ROOT, loaded, noise, saved, wait_until
from tools import run


@pytest.fixture(scope="module")
def shell(image):
    """Runs commands as root. The image has the dependencies; the package is installed afresh."""
    flags = ("--detach", "--init", "--user=root", "--no-healthcheck", "--entrypoint=sleep", "--workdir=/tmp")
    container = run(
        "docker",
        "run",
        "--pull=never",
        *flags,
        f"--volume={ROOT / 'build/packages'}:/packages:ro",
        image,
        "1h",
    ).stdout.strip()

    def shell(script, **options):
        return run("docker", "exec", container, "bash", "-euo", "pipefail", "-c", script, **options)

    shell.container = container
    try:
        shell(
            "dpkg --purge tilewire; userdel tilewire; rm -r /var/lib/tilewire"
            "; dpkg --install /packages/tilewire_*.deb"
        )
        yield shell
    finally:
        run("docker", "rm", "--force", container)


def unresolved(shell, package):
    listed = shell(f"dpkg --listfiles {package} | grep -E '[.]so$|/bin/|-helper$' | xargs ldd").stdout
    assert "libc.so" in listed
    return [line for line in listed.splitlines() if "not found" in line]


def test_the_main_job_runs(shell):
    photo = saved(noise(90, 120, 3), "photo.png")
    run("docker", "cp", photo, f"{shell.container}:/tmp/")
    job = "tilewire run /usr/share/tilewire/examples/pseudo_canny.yaml"
    shell(f"{job} -i photo.png -o edges.png; {job} -i photo.png -o edges.mp4; test -s edges.mp4")
    run("docker", "cp", f"{shell.container}:/tmp/edges.png", ".")
    run(PROGRAM, "run", CANNY, "-i", photo, "-o", "expected.png")
    assert loaded("edges.png").any() and np.array_equal(loaded("edges.png"), loaded("expected.png"))
    assert unresolved(shell, "tilewire") == []


@pytest.mark.parametrize(
    ("line", "choices"),
    [
        ("tilewire wo", "worker"),
        ("tilewire server --metr", "--metrics-listen"),
        ("tilewire run --inp", "--input"),
        ("tilewire run --target c", "cpu cuda"),
        ("tilewire run gr", ""),
    ],
)
def test_completion(shell, line, choices):
    script = f"""COMP_WORDS=({line}) COMP_CWORD={len(line.split()) - 1} COMPREPLY=()
                 source /usr/share/bash-completion/completions/tilewire
                 _tilewire; echo "${{COMPREPLY[*]}}" """
    assert shell(script).stdout.strip() == choices


def install(shell, packages):
    shell(f"apt-get update; apt-get install -y --no-install-recommends {packages}")


def test_the_units_are_valid_and_their_commands_make_a_cluster(shell):
    """systemd checks them, but cannot run them in an unprivileged container."""
    install(shell, "systemd")
    checked = shell("systemd-analyze verify tilewire-server.service tilewire-worker@cpu.service")
    assert checked.stdout + checked.stderr == ""
    shell("systemctl enable tilewire-server tilewire-worker@cpu; install -d -o tilewire /var/lib/tilewire")
    for unit, settings in (("server", "server"), ("worker@", "worker-cpu")):
        start = shell(f"sed -n 's/^ExecStart=//p' /lib/systemd/system/tilewire-{unit}.service").stdout.strip()
        script = f"source /etc/tilewire/{settings}.env; exec {start.replace('%H-%i', 'unit')}"
        run("docker", "exec", "--detach", "--user=tilewire", shell.container, "bash", "-c", script)
    wait_until(lambda: '"name": "unit"' in shell("tilewire status --json", check=False).stdout)
