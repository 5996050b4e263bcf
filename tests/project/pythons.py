"""Find an interpreter by version. As a script it prints the path, or exits with 1."""

import os
import subprocess
import sys
from pathlib import Path


def find_python(version):
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    for folder in [*os.get_exec_path(), *sorted(pyenv.glob(f"versions/{version}.*/bin"))]:
        path = Path(folder, f"python{version}")
        # pyenv puts a shim on the PATH even for a version that it would refuse to run.
        if os.access(path, os.X_OK):
            ask = [path, "-c", "import sys; print(sys.executable)"]
            if found := subprocess.run(ask, capture_output=True, text=True).stdout.strip():
                return found
    return None


if __name__ == "__main__":
    found = find_python(sys.argv[1])
    print(found or f"There is no Python {sys.argv[1]}.")
    sys.exit(not found)
