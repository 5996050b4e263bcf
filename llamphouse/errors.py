"""The exceptions that an app deals with."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from llamphouse.types import Result


class LampsonError(Exception):
    """A request was refused, or a run failed.

    `code` names the kind of failure, `status` is its HTTP status in either mode (None when the
    engine could not be reached), and `result` holds what a failed run had done by then.
    """

    def __init__(
        self,
        message: str,
        status: int | None = None,
        code: str = "error",
        result: "Result | None" = None,
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.result = status, code, result


class ToolError(Exception):
    """Raise this in a tool to give the model exactly this text, as a failure."""


class LostCall(ToolError):
    """A tool passed its call on and heard no more, so it may or may not have had its effect."""
