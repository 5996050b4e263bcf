"""The `llamphouse` command."""

import sys

from llamphouse_server.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
