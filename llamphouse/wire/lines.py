"""Splitting a byte stream into lines, in linear time however it is cut."""


class Lines:
    def __init__(self) -> None:
        self._begun: list[bytes] = []

    def feed(self, data: bytes) -> list[bytes]:
        """The lines that `data` completes, less the blank ones."""
        *whole, rest = data.split(b"\n")
        if whole and self._begun:
            whole[0] = b"".join([*self._begun, whole[0]])
            self._begun.clear()
        if rest:
            self._begun.append(rest)
        return [line for line in whole if line and not line.isspace()]
