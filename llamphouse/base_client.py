"""What the two clients share: all but the way in which they wait."""

import sys
import weakref
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import cached_property, partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, overload

from llamphouse.background import in_thread
from llamphouse.envelope import check_options, envelope, without_nones
from llamphouse.errors import LampsonError
from llamphouse.link import Link
from llamphouse.tools.definition import ToolOptions, tool
from llamphouse.tools.toolbox import current_run
from llamphouse.transports.interface import Transport
from llamphouse.turn import Turn, decision
from llamphouse.types import AskOptions, FollowOptions, Local, OnApproval, Person, Verdict
from llamphouse.wire.strict_json import Json

if TYPE_CHECKING:
    from llamphouse.tools.endpoint import Seen, ToolEndpoint

Function = TypeVar("Function", bound=Callable[..., Any])


def print_warning(text: str) -> None:
    print(f"llamphouse: {text}", file=sys.stderr)


class BaseClient:
    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        local: Local | None = None,
        tools: Iterable[Callable[..., Any]] = (),
        agent: str | None = None,
        agents: Iterable[Mapping[str, Any]] = (),
        timeout: float | None = None,
        on_approval: OnApproval | None = None,
        on_warning: Callable[[str], object] | None = print_warning,
        tools_url: str | None = None,
        tools_secret: str | None = None,
    ) -> None:
        """Give `local` for an engine in a child process, or `url` for one on a server."""
        if (local is None) == (url is None):
            raise TypeError("give either local={'workspace': FOLDER} or url=, and not both")
        if url is not None and "://" not in str(url):
            raise ValueError(
                "url must begin with http(s)://; a folder goes in local={'workspace': …}"
            )
        self.mode = "server" if local is None else "local"
        self.agent, self.tools_url, self._tools_secret = agent, tools_url, tools_secret

        def connect(warn: Callable[[str], None]) -> Transport:
            if local is None:
                from llamphouse.transports.http import HttpTransport

                return HttpTransport(url or "", key)
            from llamphouse.transports.stdio import StdioTransport

            return StdioTransport(local, warn)

        # A child reaches the app's tools directly, so the same options serve both modes.
        reached_at = tools_url if local is None else None
        self._link = Link(connect, tools, agents, reached_at, timeout, on_approval, on_warning)
        self._described: Json | None = None
        weakref.finalize(self, in_thread, self._link.close_when_idle).atexit = False

    @overload
    def tool(self, function: Function, /, **options: Unpack[ToolOptions]) -> Function: ...
    @overload
    def tool(self, /, **options: Unpack[ToolOptions]) -> Callable[[Function], Function]: ...
    def tool(self, function: Any = None, /, **options: Unpack[ToolOptions]) -> Any:
        """As `@tool`, and gives the function to this client's agents."""
        if function is None:
            return partial(self.tool, **options)
        marked = tool(function, **options)
        self._link.toolbox.add(marked)
        return marked

    @property
    def warnings(self) -> list[str]:
        """Each thing that is amiss but stops nothing, once. The first read asks the engine."""
        if self._described is not self._link.app and self._link.is_open:
            self._agents_in(self._call("describe"))
        self._link.report_warnings()
        return list(self._link.warnings)

    def tools_asgi(self, seen: "Seen | None" = None) -> Callable[..., Awaitable[None]]:
        """An ASGI app for `tools_url`. With several processes, give a shared `seen(call_id)`."""
        return self._endpoint.asgi(seen)

    def tools_wsgi(self, seen: "Seen | None" = None) -> Callable[..., Iterable[bytes]]:
        """The WSGI twin of `tools_asgi`."""
        return self._endpoint.wsgi(seen)

    @staticmethod
    def verify_signature(raw_body: bytes | str, signature: str | None, secret: str) -> bool:
        """Whether a job's callback has the right `X-Lampson-Signature`."""
        from llamphouse.wire import signing

        return signing.verify_signature(raw_body, signature, secret)

    @staticmethod
    def verify_tool_request(
        method: str, url: str, headers: Any, body: bytes, secret: str, now: float | None = None
    ) -> Json | None:
        """The `keyid` and `created` of a rightly signed tool call, else None."""
        from llamphouse.wire import signing

        return signing.verify_tool_request(method, url, headers, body, secret, now)

    @cached_property
    def _endpoint(self) -> "ToolEndpoint":
        from llamphouse.tools.endpoint import ToolEndpoint

        if self.mode == "server" and not (self.tools_url and self._tools_secret):
            raise TypeError("to answer signed tool calls, give tools_url= and tools_secret=")
        # With no secret it refuses everything, so a local app may leave it mounted.
        return ToolEndpoint(self._link.toolbox, self.tools_url or "", self._tools_secret or "")

    def _asking(self, text: str, options: AskOptions, *, quiet: bool) -> Turn:
        body = envelope(text, options, self.agent, current_run.get())
        return Turn(self._link, "ask", body, options, quiet=quiet)

    def _job_for(self, text: str, options: AskOptions, callback: str) -> Json:
        if options.get("output") is not None:
            raise TypeError("a job cannot have output=, as no client stays to check its answer")
        timeout = options.get("timeout") or self._link.timeout
        extra = without_nones({"callback": callback, "timeout": timeout})
        return envelope(text, options, self.agent, current_run.get()) | extra

    def _resuming(self, run: str, after: int, options: FollowOptions) -> Turn:
        check_options(options, FollowOptions)
        return Turn(self._link, "resume", {"run": run, "after": after}, options, quiet=False)

    def _deciding(self, approval: str, verdict: Verdict, options: FollowOptions) -> Turn:
        check_options(options, FollowOptions)
        if isinstance(approval, Mapping):
            raise TypeError("give the approval's id; write approval['id']")
        return Turn(self._link, "decide", decision(approval, verdict), options, quiet=True)

    def _address(self, thread: str | None, agent: str | None, session: str | None) -> Json:
        agent = agent or (None if session else self.agent)
        return without_nones({"thread": thread, "to": agent, "session": session})

    def _whose(self, from_: Person | str | None) -> Json:
        if from_ is None:
            return {}
        # Without an id this must not widen to everyone's threads.
        return {"person": str(from_.get("id", "") if isinstance(from_, Mapping) else from_)}

    def _agents_in(self, description: Json) -> Any:
        self._described = self._link.app
        for warning in description["warnings"]:
            self._link.note_warning(warning)
        self._link.report_warnings()
        return description["agents"]

    def _call(self, op: str, **body: Any) -> Any:
        inbox: SimpleQueue[Json | LampsonError] = SimpleQueue()
        self._link.call(op, body, inbox.put)
        if isinstance(reply := inbox.get(), LampsonError):
            raise reply
        return reply
