"""Which calls a process has already run, in bounded memory."""

import hashlib
import threading
import time
from collections import OrderedDict

from llamphouse.wire.signing import MAX_SKEW

# A signature passes from MAX_SKEW before its time until MAX_SKEW after, in whole seconds.
_REMEMBERED_SECONDS = 2 * MAX_SKEW + 1


class SeenCalls:
    """When it is full it forgets the oldest call, and refuses whatever was signed that early."""

    def __init__(self, capacity: int = 100_000) -> None:
        self._capacity = capacity
        self._calls: OrderedDict[bytes, tuple[float, int]] = OrderedDict()
        self._forgotten_until = -1
        self._lock = threading.Lock()

    def check(self, call_id: str, created: int) -> bool:
        """Test and record in one step. Raises LookupError when it can no longer tell."""
        key = hashlib.sha256(call_id.encode(errors="surrogatepass")).digest()
        now = time.time()
        with self._lock:
            while self._calls and next(iter(self._calls.values()))[0] < now:
                self._calls.popitem(last=False)
            if key in self._calls:
                return True
            if created <= self._forgotten_until:
                raise LookupError("too many calls to remember; pass seen= with a shared store")
            self._calls[key] = (now + _REMEMBERED_SECONDS, created)
            if len(self._calls) > self._capacity:
                _, (_, signed_at) = self._calls.popitem(last=False)
                self._forgotten_until = max(self._forgotten_until, signed_at)
            return False
