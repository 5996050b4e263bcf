"""Calling an app at its own address: signed tool calls, jobs' results and push notifications."""

import asyncio
import logging
import time
from functools import partial
from urllib.parse import urljoin

from llamphouse.wire import signing, strict_json
from llamphouse.wire.client import HttpClient, HttpError
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import Fault
from llamphouse_server.domain.owners import Key
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine import outcomes
from llamphouse_server.engine.hosts.relay import outcome_of
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.store import keys, outbox, runs
from llamphouse_server.store.interface import Database, Tx
from llamphouse_server.store.outbox import Delivery

# With these the endpoint, or whatever stands before it, says that it did not take the call.
# Other redirects may come from a handler that has done the work.
REFUSALS = (307, 308, 400, 401, 403, 404, 405, 413, 429)
DELIVERY_SECONDS = 15
DELIVERIES_AT_ONCE = 32
# The waits between tries, which add up to about a day.
RETRY_SECONDS = (1, 2, 4, 8, 15, 30, 60, 120, 300, 900, 1800, 3600, *[4 * 3600] * 6)

log = logging.getLogger("llamphouse")


class Callbacks:
    def __init__(self, database: Database, http: HttpClient, longest_reply: int) -> None:
        self._database, self._http, self._longest_reply = database, http, longest_reply
        self._due = asyncio.Event()
        self._sending: set[asyncio.Task[None]] = set()

    async def call(self, run: Run, spec: ToolSpec, request: Json) -> Outcome:
        timeout = spec.timeout
        key = await self._database.peek(partial(keys.get, owner=run.owner, id=run.request["key"]))
        if not key:
            return outcomes.not_run("the key that this run was started with has been removed")
        url, body = run.request["tools_url"], strict_json.encode(request)
        headers = signing.sign_request(url, body, key.secret, key.id) | _named(key)
        try:
            async with asyncio.timeout(timeout):
                status, reply = await self._post(url, headers, body, timeout)
        except TimeoutError:
            return outcomes.timed_out(timeout)
        except HttpError as error:
            if error.sent:
                return outcomes.lost("the connection to the app was lost during the call")
            return outcomes.not_run("the app could not be reached")
        try:
            answer = strict_json.decode(reply)
        except ValueError:
            answer = None
        if status == 200 and isinstance(answer, dict) and answer.keys() & {"output", "error"}:
            return outcome_of(answer)
        if status in REFUSALS:
            log.warning("run %s: its tools_url answered HTTP %d", run.id, status)
            return outcomes.not_run(f"the app's endpoint refused the call with HTTP {status}")
        if status == 504:
            return outcomes.timed_out(timeout)
        return outcomes.lost(f"the app's endpoint answered HTTP {status} with no result")

    def note(self, run: Run) -> None:
        if "callback" in run.request:
            self._due.set()

    async def deliver_results(self) -> None:
        try:
            while True:
                self._due.clear()
                try:
                    await self._start_due()
                except Fault as fault:
                    log.error("%s", fault)
                timer = asyncio.get_running_loop().call_later(1, self._due.set)
                await self._due.wait()
                timer.cancel()
        finally:
            for task in self._sending:
                task.cancel()

    async def _start_due(self) -> None:
        room = DELIVERIES_AT_ONCE - len(self._sending)
        for delivery in await self._database.read(partial(outbox.due, now=time.time(), limit=room)):
            until = time.time() + DELIVERY_SECONDS + 1
            if await self._database.write(partial(outbox.claim, delivery=delivery, until=until)):
                task = asyncio.create_task(self._deliver(delivery))
                self._sending.add(task)
                task.add_done_callback(self._sent)

    def _sent(self, task: asyncio.Task[None]) -> None:
        self._sending.discard(task)
        self._due.set()
        if not task.cancelled() and task.exception():
            log.error("a job's result could not be sent: %s", task.exception())

    async def _deliver(self, delivery: Delivery) -> None:
        key = await self._database.peek(partial(keys.get, owner=delivery.owner, id=delivery.key))
        allowed = key or not delivery.key  # A hook may have been set where there are no keys.
        problem: str | None = "its key has been removed"
        if delivery.hook and allowed:
            problem = await self._notify(delivery)
        elif key:
            problem = await self._report(delivery, key)
        if not problem:
            return
        again = allowed and delivery.tries < len(RETRY_SECONDS)
        due_at = time.time() + RETRY_SECONDS[delivery.tries] if again else None
        plan = "will be tried again" if again else "is given up"
        await self._database.write(partial(outbox.reschedule, delivery=delivery, due_at=due_at))
        log.warning("the callback of job %s %s: %s", delivery.run, plan, problem)

    async def _report(self, delivery: Delivery, key: Key) -> str | None:
        body = delivery.body.encode()
        headers = {"X-Lampson-Signature": signing.sign_body(body, key.secret), **_named(key)}
        if not (problem := await self._send(delivery.url, headers, body)):
            await self._database.write(partial(outbox.mark_delivered, delivery=delivery))
        return problem

    async def _notify(self, delivery: Delivery) -> str | None:
        from llamphouse_server.engine.a2a import push

        def read(tx: Tx) -> tuple[Run, dict[str, str], bytes] | None:
            run = runs.get(tx, delivery.owner, delivery.run)
            return (run, *push.notification(tx, run, delivery.body)) if run else None

        if not (found := await self._database.read(read)):
            return None
        run, headers, body = found
        if not (problem := await self._send(delivery.url, headers, body)):
            await self._database.write(partial(outbox.mark_told, delivery=delivery, run=run))
        return problem

    async def _send(self, url: str, headers: dict[str, str], body: bytes) -> str | None:
        """Gives the problem, if there is one."""
        try:
            async with asyncio.timeout(DELIVERY_SECONDS):
                status, _ = await self._post(url, headers, body, DELIVERY_SECONDS)
        except (HttpError, TimeoutError) as error:
            return str(error) or "it timed out"
        return None if 200 <= status < 300 else f"it answered HTTP {status}"

    async def _post(
        self, url: str, headers: dict[str, str], body: bytes, timeout: float
    ) -> tuple[int, bytes]:
        """Follows only the redirect to a trailing slash, with which Starlette answers a mount."""
        headers = headers | {"Content-Type": "application/json"}
        path, mark, query = url.partition("?")
        slashed = f"{path}/{mark}{query}"
        for target in (url, slashed):
            async with await self._http.send(
                "POST", target, headers, body, timeout=timeout + 1
            ) as response:
                status, reply = response.status, await response.body(self._longest_reply)
            if status not in (307, 308) or not _names(response.headers.get("location"), slashed):
                break
        return status, reply


def _named(key: Key) -> dict[str, str]:
    return {"X-Lampson-Key": key.id}


def _names(location: str | None, url: str) -> bool:
    """Behind a TLS proxy the app believes that it speaks http, so the scheme is not compared."""
    try:
        return bool(location) and urljoin(url, location).partition(":")[2] == url.partition(":")[2]
    except ValueError:
        return False
