"""The package as a user gets it: installed in an empty venv, far from the checkout."""

import itertools
import shutil
import subprocess
import sys

import pytest

from llamphouse import __version__
from tests.project.pythons import find_python
from tests.stage import ROOT

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]
PACKAGES = ("llamphouse", "llamphouse_server")


def run(*argv, cwd=None):
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, committed elsewhere, so that no build leaves anything in the checkout."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", "--wheel-dir", folder, repository)
    (built,) = folder.iterdir()
    return built


@pytest.fixture(
    scope="module", params=list(itertools.product(["wheel", "git"], ["3.11", "3.13"])), ids="-".join
)
def venv(request, repository, wheel, tmp_path_factory):
    source, version = request.param
    python = find_python(version)
    assert python, f"put python{version} on the PATH, or install it with pyenv"
    folder = tmp_path_factory.mktemp("venv")
    run(python, "-m", "venv", "--without-pip", folder)
    what = wheel if source == "wheel" else f"git+{repository.as_uri()}"
    run(*PIP, "--python", folder / "bin/python", "install", "--no-compile", what, cwd=folder)
    return folder


@pytest.fixture(autouse=True)
def no_checkout_on_the_path(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


def files_of_the_packages(folder):
    files = (path for package in PACKAGES for path in (folder / package).rglob("*"))
    kept = (path for path in files if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder).as_posix() for path in kept}


def test_one_package_is_installed_with_all_of_its_files(venv, repository):
    (site,) = venv.glob("lib/python*/site-packages")
    assert {path.name for path in site.iterdir()} == {
        *PACKAGES,
        f"llamphouse-{__version__}.dist-info",
    }
    installed = files_of_the_packages(site)
    assert installed == files_of_the_packages(repository)
    assert installed > {
        *(f"{package}/py.typed" for package in PACKAGES),
        "llamphouse_server/store/migrations/001_initial.sql",
    }


def test_both_commands_run(venv, tmp_path):
    for command in ("llamphouse", "lampson"):
        said = run(venv / "bin" / command, "--version", cwd=tmp_path)
        assert said == f"llamphouse {__version__}\n"


def test_the_quickstart_runs_as_a_script(venv, tmp_path):
    script = shutil.copy(ROOT / "examples/quickstart.py", tmp_path)
    assert "Agent: There are 42 apples." in run(venv / "bin/python", script, cwd=tmp_path)
