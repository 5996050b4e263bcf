"""`bash`: one command in one fresh process group."""

import asyncio
import os
import re
from contextlib import suppress

from llamphouse.errors import ToolError
from llamphouse.tools.definition import tool
from llamphouse_server.engine import outcomes
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.models.redaction import Secrets
from llamphouse_server.tools import processes
from llamphouse_server.tools.built_in import BuiltIns
from llamphouse_server.tools.ends import Ends
from llamphouse_server.tools.registry import Premises

LONGEST_SECONDS = 600


def open_toolset(premises: Premises) -> BuiltIns:
    secrets = Secrets()
    for name, value in os.environ.items():
        if re.search("(KEY|TOKEN|SECRET|PASSWORD)$", name):
            secrets.add(value)
        secrets.add_password(value)

    @tool(approval=True, timeout=LONGEST_SECONDS + 10)
    async def bash(
        command: str, cwd: str = ".", env: dict[str, str] | None = None, timeout: float = 60
    ) -> str | Outcome:
        """Run a command in a fresh bash, with no input. Whatever it started ends with it.

        Args:
            cwd: A folder, from the workspace. It is taken literally: `~` and `$` are not expanded.
            env: Variables to add.
            timeout: Seconds, 600 at most.
        """
        folder = os.path.join(premises.folder, cwd)
        if not os.path.isdir(folder):
            raise ToolError(f"cwd '{cwd}' is not a folder; it is taken literally")
        if not 0 < timeout <= LONGEST_SECONDS:
            raise ToolError(f"timeout must be above 0 and at most {LONGEST_SECONDS} seconds")
        if taken := (env or {}).keys() & processes.base_environment():
            raise ToolError(f"env only adds variables; set {min(taken)} in the command itself")
        try:
            process = await processes.start(
                ["bash", "-c", "--", command],
                env=env,
                cwd=folder,
                stdin=processes.DEVNULL,
                stderr=processes.STDOUT,
            )
        except (OSError, ValueError) as error:
            raise ToolError(f"bash did not start: {getattr(error, 'strerror', error)}") from None
        output, code = Ends(), None
        async with process:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await output.fill(process.stdout)
                    code = await process.wait()
        text = secrets.redact(output.text)
        if code is None:
            late = outcomes.timed_out(timeout)
            return late._replace(value=f"{late.value} It was killed. Its output so far:\n{text}")
        return f"{text.rstrip()}\n[Exit code {code}.]".lstrip("\n") if code else text

    return BuiltIns([bash], "shell")
