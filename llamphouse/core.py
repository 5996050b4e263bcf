"""Every public name of the server. Each loads its module on first use."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from llamphouse_server.app import LLAMPHouse

__all__ = ["LLAMPHouse"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name != "LLAMPHouse":
            raise AttributeError(f"module 'llamphouse.core' has no attribute '{name}'")
        from llamphouse_server.app import LLAMPHouse

        return LLAMPHouse
