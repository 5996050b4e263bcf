import subprocess

import pytest

from tests.stage import COMMAND, ROOT


@pytest.mark.parametrize(
    "words", ["key list", "key remove shop", "tools list", "ui", "check", "user list", "index"]
)
def test_a_mistyped_workspace_is_not_taken_for_an_empty_one(words, tmp_path):
    argv = [*COMMAND, *words.split(), "--workspace", tmp_path / "shpo"]
    done = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and "check --workspace" in done.stdout + done.stderr
    assert not (tmp_path / "shpo").exists()
