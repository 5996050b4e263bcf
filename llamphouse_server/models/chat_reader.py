"""Reading Chat Completions, which no two compatible servers write alike."""

from contextlib import suppress
from typing import Any

from llamphouse.wire import strict_json
from llamphouse.wire.strict_json import Json
from llamphouse_server.models import faults, finishes, usages
from llamphouse_server.models.interface import Reply
from llamphouse_server.models.reading import Part, Reader, json_text, string

REASONING_FIELDS = ("reasoning_content", "reasoning")
DETAIL_FIELDS = {"reasoning.text": "text", "reasoning.summary": "summary"}


class ThinkFilter:
    """Removes a leading `<think>…</think>`, however it is cut into pieces."""

    def __init__(self) -> None:
        self.passed = False
        self._state = "before"
        self._held = ""

    def feed(self, piece: str) -> str:
        text, self._held = self._held + piece, ""
        if self._state == "before":
            start = text.lstrip()
            if start.startswith("<think>"):
                self._state = "inside"
            elif "<think>".startswith(start) and len(text) < 100:
                self._held = text
                return ""
            else:
                self.passed = True
                return text
        if self._state == "inside":
            thought, closed, text = text.partition("</think>")
            if not closed:
                self._held = thought[-len("</think") :]
                return ""
            self._state = "after"
        text = text.lstrip()
        self.passed = bool(text)
        return text

    def rest(self) -> str:
        """What looked like the start of the tag, and was not."""
        return self._held if self._state == "before" else ""


class ChatReader(Reader):
    def __init__(self, author: str) -> None:
        super().__init__(author)
        self._thought, self._text = self.open("thought"), self.open("text")
        self._think = ThinkFilter()
        self._reasoning: dict[str, Part] = {}
        self._details: list[Json] = []
        self._detail_texts: dict[int, Part] = {}  # By place, for those that came in pieces.
        self._old_call = Part("call", {})  # Some servers say a call in this form too.
        self._call_at: dict[object, Part] = {}
        self._call_with_id: dict[tuple[object, str], Part] = {}

    def read_event(self, event: Json) -> None:
        if usage := event.get("usage"):
            self.usage = usages.of_chat(usage)
        if not (choices := event.get("choices")):
            return
        choice = choices[0]
        if choice.get("index"):
            return
        if delta := choice.get("delta"):
            content = delta.get("content")
            if type(content) is str and self._think.passed:
                self.write(self._text, content)
            else:
                self._read_content(content)
            if len(delta) > 1 or content is None:
                self._read_rest(delta)
        if choice.get("error"):
            raise faults.from_stream(choice["error"])
        if reason := choice.get("finish_reason"):
            finish = finishes.meaning(string(reason))
            if self.finish in (None, "stop"):  # A `stop` may follow the real reason.
                self.finish = finish

    def read_whole(self, reply: Json) -> None:
        choice = reply["choices"][0]
        message = choice["message"]
        calls = [call | {"index": n} for n, call in enumerate(message.get("tool_calls") or ())]
        self.read_event(reply | {"choices": [choice | {"delta": message | {"tool_calls": calls}}]})
        self.read_done()

    def read_done(self) -> None:
        self.finish, self.ended = self.finish or "stop", True

    def reply(self) -> Reply:
        if self.finish:
            self.write(self._text, self._think.rest())
        if self._old_call.name and not self._call_at:
            self.parts.append(self._old_call)
        self._thought.extra |= {field: part.written for field, part in self._reasoning.items()}
        for place, text in self._detail_texts.items():
            detail = self._details[place]
            detail[DETAIL_FIELDS[detail["type"]]] = text.written
        if self._details:
            self._thought.extra["reasoning_details"] = self._details
        return super().reply()

    def _read_content(self, content: Any) -> None:
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        content = string(content)
        self.write(self._text, content if self._think.passed else self._think.feed(content))

    def _read_rest(self, delta: Json) -> None:
        for fragment in delta.get("tool_calls") or ():
            self._read_call(fragment)
        if function := delta.get("function_call"):
            self._old_call.name += string(function.get("name"))
            self.write(self._old_call, function.get("arguments"))
        if refusal := delta.get("refusal"):
            self.refused = True
            self.write(self._text, refusal)
        for field in REASONING_FIELDS:
            # Even an empty one: a server that sends the field may demand it back.
            if isinstance(piece := delta.get(field), str):
                if field not in self._reasoning:
                    self._reasoning[field] = Part("thought", {})
                self.write(self._reasoning[field], piece)
        for detail in delta.get("reasoning_details") or ():
            self._read_detail(detail)
        if extra := delta.get("extra_content"):
            self._thought.extra["extra_content"] = extra

    def _read_detail(self, detail: Json) -> None:
        """OpenRouter streams a signed thought in pieces, and wants it back whole."""
        field = DETAIL_FIELDS.get(detail["type"])
        last = self._details[-1] if self._details else {}
        alike = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if field and alike and not last.get("signature"):
            if not (text := self._detail_texts.get(place := len(self._details) - 1)):
                text = self._detail_texts[place] = Part("thought", {})
                self.write(text, last.get(field))
            self.write(text, detail.get(field))
            last |= {key: value for key, value in detail.items() if value}
        else:
            self._details.append(detail)

    def _read_call(self, fragment: Json) -> None:
        function = fragment.get("function") or {}
        index, id = fragment.get("index"), string(fragment.get("id"))
        name, arguments = string(function.get("name")), json_text(function.get("arguments"))
        call = self._call_for(index, id, name)
        opens_object = arguments.lstrip().startswith("{")
        renamed = name not in ("", call.name)
        # The rest of a name comes bare, unlike the name of another call.
        other_tool = renamed and (id or fragment.get("type")) and not name.startswith(call.name)
        if other_tool or ((opens_object or renamed) and _is_whole(call)):
            if not renamed and call.written == "{}":
                call.pieces.clear()  # It stood in for the arguments that come now.
            elif not renamed and id and arguments in (call.written, "{}"):
                arguments = ""  # The same call, said again.
            else:
                # A further call, though neither its index nor its id is new.
                call, name = self.open("call"), name or call.name
        call.id = call.id or id
        self._call_at[index] = self._call_with_id[index, call.id] = call
        call.name = name if name.startswith(call.name) else call.name + name
        self.write(call, arguments)
        if extra := fragment.get("extra_content"):
            call.extra["extra_content"] = extra

    def _call_for(self, index: object, id: str, name: str) -> Part:
        latest = self._call_at.get(index)
        if latest and (not id or latest.id in ("", id)):
            return latest
        if known := self._call_with_id.get((index, id)):
            return known
        # A new id opens a call, unless it is nameless: some servers make one up for each piece.
        return latest if latest and not name and not _is_whole(latest) else self.open("call")


def _is_whole(call: Part) -> bool:
    if call.pieces and call.pieces[-1].rstrip().endswith("}"):
        with suppress(ValueError):
            strict_json.decode(call.written)
            return True
    return False
