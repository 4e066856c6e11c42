"""Moorage works when it is installed as users install it. These tests fetch its dependencies with pip."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.running import ROOT, Site

pytestmark = pytest.mark.timeout(900)


def run(*command, cwd=None):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHONPATH"))}
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def source(tmp_path):
    """A copy of the working tree, so that what is not committed yet is tested too."""
    copy = tmp_path / "source"
    for folder in "tools", "services", "schemas":
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in filter(lambda path: path.is_file() and path.name != ".git", ROOT.iterdir()):
        shutil.copy(file, copy)
    return copy


def check_installed(requirement, source, folder):
    run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    run(sys.executable, "-m", "pip", "--python", folder / "venv/bin/python", "install", "--no-compile", requirement)
    shutil.rmtree(source)
    with Site(folder, "", "moorage", program=[folder / "venv/bin/moorage"]) as site:
        for name in "MOORAGE_LOG", "MOORAGE_CLUSTER", "PYTHONPATH":
            site.environment.pop(name, None)
        up = site.start("up").expect("moorage submit --wait -- echo hello")
        assert site.run("submit", "--wait", "--", "echo", "hi").stderr.endswith("hi\n")
        site.run("replay", "verify")
        assert up.stop() == 0


def test_it_works_from_a_built_wheel(source, tmp_path):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path / "dist", source)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    check_installed(wheel, source, tmp_path)


@pytest.mark.skipif(not shutil.which("git"), reason="git is not on PATH")
def test_it_works_from_a_git_url(source, tmp_path):
    settings = "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"
    for command in ["init"], ["add", "."], ["commit", "-m", "All"]:
        run("git", *settings, *command, cwd=source)
    check_installed(f"git+{source.as_uri()}", source, tmp_path)
