"""The official SDK's client, on each version and binding."""

import asyncio

import httpx
import pytest
from a2a import types
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.helpers import get_artifact_text, get_message_text, new_data_part
from a2a.types import Part, TaskState
from a2a.utils import errors

from llamphouse.wire.ids import new_id


@pytest.fixture(params=["JSONRPC 1.0", "HTTP+JSON 1.0", "JSONRPC 0.3", "HTTP+JSON 0.3"])
def drive(request, office):
    binding, version = request.param.split()

    async def connected(work, streaming):
        async with httpx.AsyncClient(timeout=20, trust_env=False) as http:
            card = await A2ACardResolver(http, office.url).get_agent_card()
            offered = [
                each for each in card.supported_interfaces if each.protocol_version == version
            ]
            del card.supported_interfaces[:]
            card.supported_interfaces.extend(offered)
            config = ClientConfig(
                streaming, httpx_client=http, supported_protocol_bindings=[binding]
            )
            await work(ClientFactory(config).create(card))

    return lambda work, streaming=False: asyncio.run(connected(work, streaming))


async def send(client, *parts, **fields):
    parts = [Part(text=part) if isinstance(part, str) else part for part in parts]
    message = types.Message(message_id=new_id("m"), role="ROLE_USER", parts=parts, **fields)
    return [event async for event in client.send_message(types.SendMessageRequest(message=message))]


def test_parts_go_in_and_come_back(drive):
    async def work(client):
        file = Part(raw="\ufeffPão".encode(), filename="a.txt", media_type="text/plain")
        parts = [new_data_part({"k": "v"}), Part(text="Look"), file]
        [reply] = await send(client, *parts)
        task = await client.get_task(types.GetTaskRequest(id=reply.task.id))
        assert task.status.state == TaskState.TASK_STATE_COMPLETED
        answer = 'Clerk: {"k":"v"}\n\nLook\n\n[The file a.txt]\nPão'
        assert get_artifact_text(task.artifacts[0]) == get_message_text(task.history[1]) == answer
        assert list(task.history[0].parts) == parts

    drive(work)


def test_a_stream_has_progress_artifacts_and_the_inserted_message(drive):
    async def work(client):
        first, *events, last = await send(client, "make")
        assert last.status_update.status.state == TaskState.TASK_STATE_COMPLETED
        assert get_message_text(events[1].status_update.status.message) == "Making it"
        pieces = [event.artifact_update for event in events[2:]]
        assert [(p.artifact.parts[0].text, p.append, p.last_chunk) for p in pieces] == [
            ("one ", False, False),
            ("two", True, True),
            ("Clerk: make", False, True),
        ]
        report = (await client.get_task(types.GetTaskRequest(id=first.task.id))).artifacts[0]
        words, data, file = report.parts
        assert (words.text, data.data.struct_value["n"], file.raw) == ("one two", 2, b"\xff\0")

    drive(work, streaming=True)


@pytest.mark.parametrize("streaming", [False, True])
def test_a_direct_message_has_no_task(drive, streaming):
    async def work(client):
        [reply] = await send(client, "direct")
        assert get_message_text(reply.message) == "Clerk: direct"

    drive(work, streaming)


def test_questions_are_answered_on_their_task(drive):
    async def work(client):
        id = (await send(client, "ask"))[0].task.id
        status = (await send(client, "large", task_id=id))[-1].status_update.status
        assert status.state == TaskState.TASK_STATE_INPUT_REQUIRED
        assert get_message_text(status.message) == "Colour?"
        *_, answer, _ = await send(client, "red", task_id=id)
        assert get_artifact_text(answer.artifact_update.artifact) == "Clerk: large red"

    drive(work, streaming=True)


def test_a_subscriber_sees_a_waiting_task_cancelled(drive):
    async def work(client):
        id = (await send(client, "ask"))[0].task.id
        events = client.subscribe(types.SubscribeToTaskRequest(id=id))
        assert (await anext(events)).task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED
        cancelled = await client.cancel_task(types.CancelTaskRequest(id=id))
        [last] = [event.status_update async for event in events]
        read = await client.get_task(types.GetTaskRequest(id=id))
        states = {each.status.state for each in (cancelled, last, read)}
        assert states == {TaskState.TASK_STATE_CANCELED}
        with pytest.raises(errors.UnsupportedOperationError):
            await send(client, "large", task_id=id)
        with pytest.raises(errors.TaskNotCancelableError):
            await client.cancel_task(types.CancelTaskRequest(id=id))
        with pytest.raises(errors.TaskNotFoundError):
            await client.get_task(types.GetTaskRequest(id="absent"))

    drive(work, streaming=True)


def test_push_configs(drive, office):
    async def work(client):
        [reply] = await send(client, "hello")
        ids = {"task_id": reply.task.id, "id": "mine"}
        login = {"scheme": "Bearer", "credentials": "c"}
        hook = types.TaskPushNotificationConfig(**ids, url=office.url, authentication=login)
        assert await client.create_task_push_notification_config(hook) == hook
        one = types.GetTaskPushNotificationConfigRequest(**ids)
        assert await client.get_task_push_notification_config(one) == hook
        every = types.ListTaskPushNotificationConfigsRequest(task_id=reply.task.id)
        assert list((await client.list_task_push_notification_configs(every)).configs) == [hook]
        await client.delete_task_push_notification_config(
            types.DeleteTaskPushNotificationConfigRequest(**ids)
        )
        assert not (await client.list_task_push_notification_configs(every)).configs

    drive(work)
