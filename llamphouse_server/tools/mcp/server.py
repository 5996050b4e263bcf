"""A configured server: started on first need, and again after it has gone."""

import asyncio
import time
from typing import NamedTuple

from llamphouse.wire.client import HttpClient
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine import outcomes
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.rpc import mcp
from llamphouse_server.rpc.messages import METHOD_NOT_FOUND, RpcError
from llamphouse_server.rpc.peer import Lost
from llamphouse_server.tools.mcp import names, results, schemas
from llamphouse_server.tools.mcp.config import Config
from llamphouse_server.tools.mcp.session import Session

RELIST_SECONDS = 300.0
# Only the first start is worth a run's time. After it a run waits this long at most.
BRIEF_SECONDS = 1.0
FIRST_PAUSE, LONGEST_PAUSE = 2.0, 120.0


class Listed(NamedTuple):
    spec: ToolSpec
    mirrors: schemas.Mirrors


class Server:
    def __init__(self, config: Config, http: HttpClient) -> None:
        self.config, self._http = config, http
        self.prefix = names.prefix_of(config.name)
        self.tools: dict[str, Listed] = {}  # By the server's own names.
        self.remarks: list[str] = []
        self.down: str | None = None  # Why.
        self._session: Session | None = None
        self._updating: asyncio.Task[None] | None = None
        self._due = self._patience_ends = 0.0
        self._pause, self._calls = FIRST_PAUSE, 0
        self._doubted = False  # The next run asks for its tools, and so learns how it is.
        self._closed = False

    async def refresh(self) -> None:
        """Bring `tools` and `down` up to date, as far as that can be done without delay."""
        if self._doubted or time.monotonic() >= self._due:
            self._update()
        if self._updating and (left := self._patience_ends - time.monotonic()) > 0:
            await asyncio.wait([self._updating], timeout=left)

    async def call(self, name: str, args: Json) -> Outcome:
        """Only a request that the server surely never acted on is sent again, and only once."""
        for may_retry in (True, False):
            if not self._is_connected():
                await asyncio.wait([self._update()])
            session, listed = self._session, self.tools.get(name)
            if not session:
                return outcomes.not_run(self.down or f"{self._title} has been shut down")
            if not listed:
                return outcomes.not_run(f"{self._title} no longer offers it")
            args = schemas.without_idle_nulls(listed.spec.parameters, args)
            if wrong := schemas.problems(listed.spec.parameters, args):
                return outcomes.not_run(f"{'; '.join(wrong)}. Correct that and call it again")
            self._calls += 1
            try:
                async with asyncio.timeout(self.config.timeout):
                    result = await session.call(name, args, schemas.mirrored(listed.mirrors, args))
                return results.outcome(result, self.config.secrets)
            except TimeoutError:
                self._doubted = True
                return outcomes.timed_out(self.config.timeout)
            except RpcError as error:
                return Outcome("failed", self.config.secrets.redact(str(error)))
            except Lost as error:
                why = f"{self._title} failed: {self._explained(error, session)}"
                if error.sent:
                    return outcomes.unknown(why)
                if not may_retry or (session.link and session.link.usable):
                    self._doubted = True
                    break
            finally:
                self._calls -= 1
        return outcomes.not_run(why)

    async def close(self) -> None:
        self._closed = True
        if self._updating:
            self._updating.cancel()
            await asyncio.wait([self._updating])
        await self._disconnect()

    @property
    def _title(self) -> str:
        return f"the MCP server '{self.config.name}'"

    def _is_connected(self) -> bool:
        return bool(self._session and self._session.link and self._session.link.usable)

    def _update(self) -> asyncio.Task[None]:
        if not self._updating:
            first = not self._patience_ends
            patience = BRIEF_SECONDS + self.config.start_seconds * first
            self._patience_ends = time.monotonic() + patience
            self._updating = asyncio.create_task(self._keep_up())
        return self._updating

    async def _keep_up(self) -> None:
        try:
            if not self._closed:
                self._doubted = False
                if not (self._is_connected() and await self._relist()):
                    await self._connect()
        finally:
            self._updating = None
        self._due = time.monotonic() + (self._pause if self.down else RELIST_SECONDS)
        self._pause = min(self._pause * 2, LONGEST_PAUSE) if self.down else FIRST_PAUSE

    async def _relist(self) -> bool:
        """False if it is gone or stuck. One that is slow during a call may only be busy."""
        try:
            async with asyncio.timeout(self.config.start_seconds):
                if self._session:
                    await self._list(self._session)
        except RpcError:
            pass
        except TimeoutError:
            return self._calls > 0
        except Lost:
            return False
        return True

    async def _connect(self) -> None:
        await self._disconnect()
        session = Session(self.config, self._http, self._note_change)
        try:
            async with asyncio.timeout(self.config.start_seconds):
                await session.open()
                await self._list(session)
            self._session, self.down = session, None
        except (TimeoutError, RpcError, Lost) as error:
            late = f"it did not answer within {self.config.start_seconds:g} s ('startSeconds')"
            why = self._explained(late if isinstance(error, TimeoutError) else error, session)
            self.down = f"{self._title} is not available: {why}"
        finally:
            if self._session is not session:
                await session.close()

    async def _disconnect(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    def _note_change(self) -> None:
        self._doubted = True

    async def _list(self, session: Session) -> None:
        try:
            declared = await session.tools()
        except RpcError as error:
            if error.code != METHOD_NOT_FOUND:
                raise
            declared = []  # It has only prompts or resources.
        self.tools, self.remarks = {}, []
        for tool in declared:
            name = tool.get("name")
            if isinstance(name, str) and self.config.allows(name):
                try:
                    self.tools.setdefault(name, self._listed(name, tool, session))
                except ValueError as error:
                    remark = f"{self._title}: the tool '{name}' is left out, as {error}"
                    self.remarks.append(self.config.secrets.redact(remark))

    def _listed(self, name: str, tool: Json, session: Session) -> Listed:
        schema: Json = {"properties": {}} | mcp.inside(tool, "inputSchema") | {"type": "object"}
        spec = ToolSpec(
            names.tool_name(self.prefix, name),
            self.config.secrets.redact(str(tool.get("description") or tool.get("title") or "")),
            schemas.redacted(schema, self.config.secrets),
            self.config.timeout,
            idempotent=False,
            approval="always" if self.config.needs_approval(name) else "never",
            source="mcp",
            options={"server": self.config.name, "tool": name},
        )
        return Listed(spec, schemas.mirrors(schema) if session.mirrors_arguments else {})

    def _explained(self, error: object, session: Session) -> str:
        redact = self.config.secrets.redact
        log = redact(session.link.log)[-500:] if session.link else ""
        return redact(str(error))[:1000] + (f". Its last words: {log}" if log else "")
