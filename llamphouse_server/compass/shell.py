"""The one page and its files. They hold no data, so they need no key."""

import hashlib
from functools import cache, partial
from pathlib import Path

from llamphouse.wire.strict_json import Json
from llamphouse_server.api.site import Endpoint, Site, Visit
from llamphouse_server.compass.endpoints import NOT_OPERATOR, Api
from llamphouse_server.compass.viewer import identify
from llamphouse_server.domain.errors import Forbidden, NotFound, Unauthorized
from llamphouse_server.http.asgi import App
from llamphouse_server.http.messages import Response

STATIC = Path(__file__).with_name("static")
TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
DEEPEST_PAGE = 4
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:;"
    " connect-src 'self'; base-uri 'self'; form-action 'none'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'"
)
GUARDS = [
    ("content-security-policy", POLICY),
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cache-control", "no-cache"),
]


def mount(site: Site, prefix: str) -> None:
    pages = ["", *("".join(f"/{{p{n}}}" for n in range(d + 1)) for d in range(DEEPEST_PAGE))]
    for path in (*pages, *(f"{page}/" for page in pages)):
        site.router.add("GET", prefix + path, Endpoint(_page, needs_caller=False, open=True))
    for path in ("/static/{file}", "/static/{folder}/{file}"):
        site.router.add("GET", prefix + path, Endpoint(_file, needs_caller=False, open=True))
    Api(site, prefix).for_anyone("GET", "/session", partial(_session, prefix))


async def _page(visit: Visit) -> App:
    request = visit.request
    if request.params.get("p0") in ("api", "static"):
        raise NotFound(f"There is no route GET {request.path[:200]}.")
    # A relative base is right under any mount, and behind a proxy that strips a prefix.
    depth = len(request.params) + request.path.endswith("/")
    base = "./" + "../" * (depth - 1) if depth else f"./{request.path.rpartition('/')[2]}/"
    page = (STATIC / "index.html").read_bytes().replace(b"{base}", base.encode())
    return Response(page, content_type="text/html; charset=utf-8", headers=GUARDS)


async def _file(visit: Visit) -> App:
    name = "/".join(visit.request.params.values())
    if not (path := _files().get(name)):
        raise NotFound(f"Compass has no file '{name[:100]}'")
    content = path.read_bytes()
    tag = f'"{hashlib.blake2b(content, digest_size=8).hexdigest()}"'
    headers = [*GUARDS, ("etag", tag)]
    if visit.request.headers.get("if-none-match") == tag:
        return Response(status=304, headers=headers)
    return Response(content, 200, f"{TYPES[path.suffix]}; charset=utf-8", headers)


@cache
def _files() -> dict[str, Path]:
    found = (path for path in STATIC.rglob("*") if path.suffix in TYPES)
    return {path.relative_to(STATIC).as_posix(): path for path in found}


async def _session(prefix: str, visit: Visit) -> Json:
    """Being nobody yet is an answer, and no error."""
    try:
        viewer = await identify(visit)
    except (Unauthorized, Forbidden) as refusal:
        return {"known": False, "operator": False, "account": None, "refusal": str(refusal)}
    served, here = visit.site.workspaces, visit.site.workspaces[visit.workspace]
    # The first workspace is also served as `default`, and goes by its own name here.
    names = {id(each): name for name, each in reversed(list(served.items()))}
    root, own = "../" * prefix.count("/"), prefix.removeprefix("/w/{workspace}")
    return {
        "known": True,
        "operator": viewer.operator,
        "account": viewer.account,
        "refusal": None if viewer.operator else NOT_OPERATOR,
        "workspace": names[id(here)],
        "workspaces": {n: f"{root}w/{n}{own}/" for n in sorted(names.values()) if viewer.operator},
    }
