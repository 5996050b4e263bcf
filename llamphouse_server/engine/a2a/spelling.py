"""A2A's objects as JSON: in 1.0, and in the two shapes of 0.3 as far as they differ from it."""

import base64
from datetime import UTC, datetime
from typing import ClassVar

from llamphouse.wire.strict_json import Json
from llamphouse_server.engine.a2a.objects import Artifact, Hook, Said, Status, Task


def present(**values: object) -> Json:
    return {name: value for name, value in values.items() if value is not None}


class Spelling:
    """1.0, over JSON-RPC and REST."""

    version = "1.0"
    parts_key = "parts"
    hook_key = "taskPushNotificationConfig"
    methods: ClassVar[dict[str, str]] = {
        "send": "SendMessage",
        "stream": "SendStreamingMessage",
        "get": "GetTask",
        "list": "ListTasks",
        "cancel": "CancelTask",
        "subscribe": "SubscribeToTask",
        "set_hook": "CreateTaskPushNotificationConfig",
        "get_hook": "GetTaskPushNotificationConfig",
        "list_hooks": "ListTaskPushNotificationConfigs",
        "delete_hook": "DeleteTaskPushNotificationConfig",
        "extended_card": "GetExtendedAgentCard",
    }

    def role(self, role: str) -> str:
        return f"ROLE_{role.upper()}"

    def state(self, state: str) -> str:
        return f"TASK_STATE_{state.upper().replace('-', '_')}"

    def part(self, part: Json) -> Json:
        if "media_type" not in part:
            return part
        return {"mediaType" if key == "media_type" else key: part[key] for key in part}

    def message(self, said: Said) -> Json:
        spelt = present(contextId=said.context, taskId=said.task, metadata=said.metadata)
        parts = list(map(self.part, said.parts))
        return {"messageId": said.id, "role": self.role(said.role), self.parts_key: parts, **spelt}

    def status(self, status: Status) -> Json:
        at = datetime.fromtimestamp(status.at, UTC).isoformat(timespec="microseconds")
        spelt: Json = {"state": self.state(status.state), "timestamp": f"{at[:-6]}Z"}
        return spelt | {"message": self.message(status.message)} if status.message else spelt

    def artifact(self, artifact: Artifact) -> Json:
        spelt = {"artifactId": artifact.id, "parts": list(map(self.part, artifact.parts))}
        return spelt | {"name": artifact.name} if artifact.name else spelt

    def task(self, task: Task) -> Json:
        return present(
            id=task.id,
            contextId=task.context,
            status=self.status(task.status),
            artifacts=task.artifacts and list(map(self.artifact, task.artifacts)),
            history=task.history and list(map(self.message, task.history)),
            metadata=task.metadata,
        )

    def reply(self, reply: Task | Said) -> Json:
        """The result of a send, the start of a stream, or a push notification."""
        if isinstance(reply, Task):
            return self.tagged("task", self.task(reply))
        return self.tagged("message", self.message(reply))

    def update(self, task: Task, news: Status | Artifact, *, final: bool = False) -> Json:
        spelt: Json = {"taskId": task.id, "contextId": task.context}
        if isinstance(news, Artifact):
            spelt["artifact"] = self.artifact(news)
            spelt["append"], spelt["lastChunk"] = news.append, news.last
            return self.tagged("artifactUpdate", spelt)
        spelt["status"] = self.status(news)
        if self.version == "0.3":
            spelt["final"] = final
        return self.tagged("statusUpdate", spelt)

    def tagged(self, kind: str, spelt: Json) -> Json:
        return {kind: spelt}

    def hook(self, task: str, hook: Hook) -> Json:
        scheme = hook.scheme and present(scheme=hook.scheme, credentials=hook.credentials)
        return present(
            taskId=task, id=hook.id, url=hook.url, token=hook.token, authentication=scheme
        )

    def hooks(self, spelt: list[Json]) -> object:
        return {"configs": spelt, "nextPageToken": ""}

    def waiting(self, waits: bool) -> Json:
        """The `configuration` of a send that waits for the task to come to rest, or does not."""
        return {"returnImmediately": not waits}


class Rpc03(Spelling):
    version = "0.3"
    hook_key = "pushNotificationConfig"
    methods: ClassVar[dict[str, str]] = {
        "send": "message/send",
        "stream": "message/stream",
        "get": "tasks/get",
        "cancel": "tasks/cancel",
        "subscribe": "tasks/resubscribe",
        "set_hook": "tasks/pushNotificationConfig/set",
        "get_hook": "tasks/pushNotificationConfig/get",
        "list_hooks": "tasks/pushNotificationConfig/list",
        "delete_hook": "tasks/pushNotificationConfig/delete",
        "extended_card": "agent/getAuthenticatedExtendedCard",
    }

    def role(self, role: str) -> str:
        return role

    def state(self, state: str) -> str:
        return state

    def part(self, part: Json) -> Json:
        kind, content = _content_03(part, "uri", "bytes")
        return present(kind=kind, metadata=part.get("metadata")) | {kind: content}

    def message(self, said: Said) -> Json:
        return {"kind": "message", **super().message(said)}

    def task(self, task: Task) -> Json:
        return {"kind": "task", **super().task(task)}

    def tagged(self, kind: str, spelt: Json) -> Json:
        return {"kind": kind.replace("Update", "-update"), **spelt}

    def hook(self, task: str, hook: Hook) -> Json:
        return {"taskId": task, "pushNotificationConfig": _hook_03(hook)}

    def hooks(self, spelt: list[Json]) -> object:
        return spelt

    def waiting(self, waits: bool) -> Json:
        return {"blocking": waits}


class Rest03(Spelling):
    version = "0.3"
    parts_key = "content"
    hook_key = "pushNotification"

    def state(self, state: str) -> str:
        return super().state("cancelled" if state == "canceled" else state)

    def part(self, part: Json) -> Json:
        if "raw" in part:  # The official SDK puts the base64 text itself in a field of bytes.
            part = part | {"raw": base64.b64encode(part["raw"].encode()).decode()}
        kind, content = _content_03(part, "fileWithUri", "fileWithBytes")
        spelt = {kind: {"data": content} if kind == "data" else content}
        return spelt | present(metadata=part.get("metadata"))

    def hook(self, task: str, hook: Hook) -> Json:
        name = f"tasks/{task}/pushNotificationConfigs/{hook.id}"
        return {"name": name, "pushNotificationConfig": _hook_03(hook)}


def _content_03(part: Json, url_key: str, raw_key: str) -> tuple[str, object]:
    if "text" in part:
        return "text", part["text"]
    if "data" in part:  # In 0.3 it has to be an object.
        return "data", part["data"] if isinstance(part["data"], dict) else {"value": part["data"]}
    source = {url_key: part["url"]} if "url" in part else {raw_key: part["raw"]}
    return "file", source | present(name=part.get("filename"), mimeType=part.get("media_type"))


def _hook_03(hook: Hook) -> Json:
    scheme = hook.scheme and present(schemes=[hook.scheme], credentials=hook.credentials)
    return present(id=hook.id, url=hook.url, token=hook.token, authentication=scheme)


V1, RPC_03, REST_03 = Spelling(), Rpc03(), Rest03()
