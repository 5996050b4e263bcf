"""Compass: the operator's dashboard and everyone's chat, as one application in the browser."""

from llamphouse_server.api.site import Site
from llamphouse_server.compass import accounts, chat, operator, shell


def mount(site: Site, prefix: str) -> None:
    for part in (shell, operator, accounts, chat):
        part.mount(site, prefix)
