import os
import subprocess
import sys

import pytest

from tests.stage import ROOT

SKIPS = {
    "call": "def test_it(): pytest.skip('no luck')",
    "mark": "@pytest.mark.skip('no luck')\ndef test_it(): pass",
    "module": "pytest.skip('no luck', allow_module_level=True)",
}


@pytest.mark.parametrize("ci", ["true", ""])
def test_a_skip_fails_only_in_ci(ci, tmp_path):
    for name, code in SKIPS.items():
        (tmp_path / f"test_{name}.py").write_text(f"import pytest\n{code}\n")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "tests.conftest", "--continue-on-collection-errors"],
        cwd=tmp_path,
        env=os.environ | {"CI": ci, "PYTHONPATH": str(ROOT), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == bool(ci)
    assert ("1 failed, 2 errors" if ci else "3 skipped") in done.stdout
