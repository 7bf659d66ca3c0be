import subprocess

from monitoring import CACHE

TOOLS = CACHE / "deploy-tools/bin"


def run(*arguments, check=True, **options):
    done = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, timeout=3600, **options)
    assert done.returncode == 0 or not check, done.stdout[-3000:] + done.stderr[-3000:]
    return done
