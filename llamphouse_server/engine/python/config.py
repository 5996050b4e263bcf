"""A Python agent's parameters, and the stores that an app may keep their values in."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.fields import Fields

if TYPE_CHECKING:
    from llamphouse_server.engine.python.agent import Agent


@dataclass(frozen=True, kw_only=True)
class BaseParam(ABC):
    type: ClassVar[str]

    key: str
    default: Any
    label: str = ""
    description: str = ""

    def __post_init__(self) -> None:
        if problem := self.problem_with(self.default):
            raise BadConfig(f"the default of the parameter '{self.key}' {problem}")

    @abstractmethod
    def problem_with(self, value: object) -> str | None: ...

    def serialize(self) -> Json:
        return {**asdict(self), "label": self.label or self.key, "type": self.type}


@dataclass(frozen=True, kw_only=True)
class NumberParam(BaseParam):
    type = "number"

    min: float | None = None
    max: float | None = None
    step: float | None = None  # Only a hint for a form.

    def problem_with(self, value: object) -> str | None:
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        number: Any = value
        if not (is_number and -math.inf < number < math.inf):
            return "must be a number"
        if self.min is not None and number < self.min:
            return f"must be at least {self.min}"
        if self.max is not None and number > self.max:
            return f"must be at most {self.max}"
        return None


@dataclass(frozen=True, kw_only=True)
class StringParam(BaseParam):
    type = "string"

    default: str = ""
    max_length: int | None = None

    def problem_with(self, value: object) -> str | None:
        if not isinstance(value, str):
            return "must be a string"
        if self.max_length is not None and len(value) > self.max_length:
            return f"must have at most {self.max_length} characters"
        return None


@dataclass(frozen=True, kw_only=True)
class PromptParam(StringParam):
    type = "prompt"

    variables: Sequence[str] | None = None  # The placeholders that the agent fills in.


@dataclass(frozen=True, kw_only=True)
class SelectParam(BaseParam):
    type = "select"

    options: Sequence[Any]

    def problem_with(self, value: object) -> str | None:
        if any(type(value) is type(option) and value == option for option in self.options):
            return None
        return f"must be one of: {', '.join(map(str, self.options))}"


@dataclass(frozen=True, kw_only=True)
class BooleanParam(BaseParam):
    type = "boolean"

    default: bool = False

    def problem_with(self, value: object) -> str | None:
        return None if isinstance(value, bool) else "must be true or false"


def defaults_of(agent: "Agent") -> Json:
    return {param.key: param.default for param in agent.config}


def checked(agent: "Agent", values: Json) -> Json:
    fields = Fields(values, f"the config of the agent '{agent.id}'")
    fields.only(defaults_of(agent))
    for param in agent.config:
        if param.key in values and (problem := param.problem_with(values[param.key])):
            fields.refuse(param.key, problem)
    return dict(values)


class BaseConfigStore(ABC):
    """Keeps values in place of the database. Its methods may block."""

    def init(self, agents: Iterable["Agent"]) -> None:
        """The application calls this once, with all its agents."""
        self._agents = {agent.id: agent for agent in agents}

    @abstractmethod
    def get_config(self, assistant_id: str) -> Json: ...

    @abstractmethod
    def update_defaults(self, assistant_id: str, values: Json) -> None:
        """`values` replace all that were stored."""

    def get_config_params(self, assistant_id: str) -> list[BaseParam]:
        return list(self._agents[assistant_id].config)

    def resolve_config(self, assistant_id: str, overrides: Json | None = None) -> Json:
        return self.get_config(assistant_id) | (overrides or {})


class InMemoryConfigStore(BaseConfigStore):
    def __init__(self) -> None:
        self._agents = {}
        self._values: dict[str, Json] = {}

    def init(self, agents: Iterable["Agent"]) -> None:
        super().init(agents)
        for id, values in self._values.items():
            self.update_defaults(id, values)

    def get_config(self, assistant_id: str) -> Json:
        agent = self._agents.get(assistant_id)
        return (defaults_of(agent) if agent else {}) | self._values.get(assistant_id, {})

    def update_defaults(self, assistant_id: str, values: Json) -> None:
        agent = self._agents.get(assistant_id)
        self._values[assistant_id] = checked(agent, values) if agent else dict(values)
