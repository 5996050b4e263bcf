"""What can go wrong, in terms that every face can translate."""


class Fault(Exception):
    """A failure that is safe to show to the caller. Its text names the cause and the remedy."""

    status = 500
    code = "internal"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        if code:
            self.code = code


class Invalid(Fault):
    status, code = 400, "invalid"


class BadConfig(Invalid):
    code = "bad_config"


class Unauthorized(Fault):
    status, code = 401, "unauthorized"


class Forbidden(Fault):
    status, code = 403, "forbidden"


class NotFound(Fault):
    status, code = 404, "not_found"


class Expired(Fault):
    status, code = 408, "expired"


class Conflict(Fault):
    status, code = 409, "conflict"


class Busy(Conflict):
    code = "busy"

    def __init__(self, run: str) -> None:
        super().__init__(f"the thread is busy with the run '{run}'; wait for it, or change on_busy")
        self.run = run


class TooLarge(Fault):
    status, code = 413, "too_large"


class RateLimited(Fault):
    status, code = 429, "rate_limited"

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unavailable(Fault):
    """This process is stopping. The same request may be sent again."""

    status, code = 503, "unavailable"


class StoreFailure(Fault):
    """The database did not take the write, so nothing was acknowledged."""

    status, code = 507, "store"
