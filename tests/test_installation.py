"""The README's main job from an empty folder, with the package installed as users install it."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.project import clean_environment

pytestmark = [pytest.mark.docker, pytest.mark.slow]
CHECKOUT = Path(__file__).parent.parent


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=clean_environment(), **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def built_wheel(folder):
    # Through the source distribution, which is how a release is made.
    call(sys.executable, "-m", "build", "--outdir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize(
    ("source", "chosen", "count"),
    [(built_wheel, "-k=-0-", 6), (lambda _: f"git+{CHECKOUT.as_uri()}", "-k=ruby-0-", 1)],
    ids=["wheel", "git"],
)
def test_the_installed_package_runs_the_starter_suite(tmp_path, source, chosen, count):
    venv.create(tmp_path / "venv", symlinks=os.name == "posix")
    python = tmp_path / "venv/bin/python"
    call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", source(tmp_path))
    # The dependencies are borrowed, after the new package on the path, which saves a minute of installing.
    packages = Path(call(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    empty = tmp_path / "empty"
    empty.mkdir()
    assert call(python, "-c", "import pytest_xrepotest as p; print(p.__file__)", cwd=empty).startswith(str(packages))
    output = call(python, "-m", "pytest", "--xrepotest-model=reference", "--xrepotest-cache=off", chosen, cwd=empty)
    assert f"judged {count} of {count}, 0 harness errors" in output
    assert "current" in call(tmp_path / "venv/bin/xrepotest", "images", "list", cwd=empty)
