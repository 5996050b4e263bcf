"""The endpoints of accounts."""

from llamphouse_server.api.site import Site
from llamphouse_server.compass.accounts import managing, signing_in
from llamphouse_server.compass.endpoints import Api


def mount(site: Site, prefix: str) -> None:
    for part in (signing_in, managing):
        part.mount(Api(site, prefix))
