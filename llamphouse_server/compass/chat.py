"""Compass's chat."""

from llamphouse_server.api.site import Site


def mount(site: Site, prefix: str) -> None:
    pass
