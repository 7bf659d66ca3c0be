"""Run by scripts/test-deployment, which makes the package first."""

import os
import secrets
import shutil
from pathlib import Path

import pytest
from compose_project import Project
from harness import ROOT, saved
from monitoring import CACHE
from tools import run


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def base_image():
    """A minimal Debian, made without a registry. It is kept, like the images built on it."""
    image = "tilewire-test-base"
    if run("docker", "image", "inspect", image, check=False).returncode != 0:
        root = CACHE / f"debootstrap-{secrets.token_hex(4)}"
        try:
            run("debootstrap", "--variant=minbase", "bookworm", root)
            shutil.rmtree(root / "var/cache/apt/archives")
            # As in Debian's own images.
            (root / "etc/dpkg/dpkg.cfg.d/unsafe-io").write_text("force-unsafe-io\n")
            (root / "etc/apt/apt.conf.d/no-cache").write_text(
                'Binary::apt-get::APT::Keep-Downloaded-Packages "0";\n'
            )
            (root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
            (root / "usr/sbin/policy-rc.d").chmod(0o755)
            run("bash", "-o", "pipefail", "-c", 'tar -C "$0" -c . | docker import - "$1"', root, image)
        finally:
            run("rm", "-rf", "--one-file-system", root)
    return image


@pytest.fixture(scope="session")
def image(base_image, tmp_path_factory):
    """Built by `compose up`, with the package that was built outside unless COMPILE_IN_DOCKER is set."""
    if ready := os.environ.get("TILEWIRE_IMAGE"):
        return ready
    (package,) = ROOT.glob("build/packages/tilewire_*.deb")
    given = "" if os.environ.get("COMPILE_IN_DOCKER") else package.relative_to(ROOT)
    build = {"network": "host", "args": {"BASE": base_image, "PACKAGE": str(given)}}
    override = saved(
        {"services": {"credentials": {"build": build}}}, tmp_path_factory.mktemp("build") / "build.json"
    )
    run("docker", "image", "rm", "--no-prune", "tilewire-test", check=False)
    with Project("tilewire-test", override) as project:
        project.compose("up", "--no-start", "coordinator")
    return "tilewire-test"
