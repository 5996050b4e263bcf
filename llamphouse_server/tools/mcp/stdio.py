"""A server that is a child process."""

from typing import Self

from llamphouse_server.rpc.child import Child
from llamphouse_server.rpc.peer import Answer, Lost, Notice
from llamphouse_server.tools import processes
from llamphouse_server.tools.mcp.config import Config
from llamphouse_server.tools.mcp.link import Link


class Stdio(Link):
    peer: Child

    @classmethod
    async def open(cls, config: Config, answer: Answer, notice: Notice) -> Self:
        try:
            process = await processes.start(config.command, env=config.env, cwd=config.cwd)
        except (OSError, ValueError) as error:
            raise Lost(f"it cannot start ({error}); check its 'command'", sent=False) from None
        link = cls()
        link.peer = Child(process, answer, notice)
        return link

    @property
    def log(self) -> str:
        return self.peer.stderr

    async def close(self) -> None:
        await self.peer.close()
