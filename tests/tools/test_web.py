import gzip
import json
import os
import shutil
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
import trustme

from llamphouse import LampsonError
from tests.tools import fake_network
from tests.tools.fake_network import DOWN, PUBLIC
from tests.tools.rig import Rig, shared_stage

KEY = "key-0123456789"
PRIVATE = [
    *("127.0.0.1", "127.1", "2130706433", "0x7f.1", "0177.0.0.1", "0", "localhost", "①②⑦.0.0.1"),
    *("10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.169.254", "100.100.100.200", "224.0.0.1"),
    *("192.0.0.192", "168.63.129.16", "[::1]", "[::]", "[::ffff:127.0.0.1]", "[::7f00:1]"),
    *("[64:ff9b::a00:1]", "[64:ff9b:1::a00:1]", "[2002:7f00:1::]", "[2001::1]", "[fd00:ec2::254]"),
    *("[fe80::1%25lo]", "[fec0::1]", "[::ffff:0:a00:1]", "[2600::5efe:a00:1]", "inner.test"),
    *("mixed.test", "site.test@inner.test"),
]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.seen.append((self.command, self.path, self.headers, body))
        status, headers, pieces = self.server.replies.pop(0)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.writelines([pieces] if isinstance(pieces, bytes) else pieces)

    do_POST = do_GET

    def do_CONNECT(self):
        self.server.seen.append((self.command, self.path, self.headers, b""))
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        self.handle_one_request()

    def log_message(self, *_):
        pass


@contextmanager
def serving(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.replies, server.port = [], [], server.server_port
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def site():
    with serving() as server:
        server.url = f"http://site.test:{server.port}"
        yield server


def offline(stage):
    folder = stage.folder.parent
    shutil.copy(fake_network.__file__, folder / "sitecustomize.py")
    stage.env["PYTHONPATH"] += f"{os.pathsep}{folder}"
    stage.env["CONNECTIONS"] = str(log := folder / "connections")
    stage.env["no_proxy"] = stage.env.get("no_proxy", "*")
    rig = Rig(stage, {"a": ["fetch", "web_search"]})
    rig.log = log
    # No private address is named until the fake network has shown that it is in place.
    with serving() as probe:
        probe.replies.append((200, {}, b"up"))
        rig("fetch", url=f"http://site.test:{probe.port}")
    assert PUBLIC in log.read_text()
    return rig


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with shared_stage(folder := tmp_path_factory.mktemp("web")) as stage:
        authority = trustme.CA()
        authority.cert_pem.write_to_path(folder / "ca.pem")
        stage.env["SSL_CERT_FILE"] = str(folder / "ca.pem")
        rig = offline(stage)
        rig.authority = authority
        yield rig


@pytest.fixture
def rig(shared):
    shared.log.write_text("")
    return shared


@pytest.mark.parametrize("host", PRIVATE)
def test_a_private_address_is_never_dialled(rig, site, host):
    assert "private address" in rig("fetch", url=f"http://{host}:{site.port}/")
    assert not rig.log.read_text()


def test_each_redirect_is_checked(rig, site):
    site.replies += [(302, {"location": to}, b"") for to in ("/b", "http://inner.test/")]
    assert "private address" in rig("fetch", url=site.url)
    assert set(rig.log.read_text().split()) == {DOWN, PUBLIC}
    site.replies.append((302, {"location": "file:///x"}, b""))
    assert "http(s)://" in rig("fetch", url=site.url)
    site.replies += [(302, {"location": "/"}, b"")] * 11
    assert "more than 10 times" in rig("fetch", url=site.url)


def test_it_connects_to_the_address_that_it_checked(rig, site):
    site.replies.append((200, {}, b"hello"))
    assert rig("fetch", url=f"http://rebind.test:{site.port}") == "hello"
    assert "private address" in rig("fetch", url=f"http://rebind.test:{site.port}")
    assert rig.log.read_text().split() == [PUBLIC]
    assert site.seen[0][2]["host"] == f"rebind.test:{site.port}"


@pytest.mark.parametrize(("name", "said"), [("site.test", "hello"), ("other.test", "not trusted")])
def test_the_certificate_must_be_the_names(rig, name, said):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    rig.authority.issue_cert(name).configure_cert(tls)
    with serving(tls) as server:
        server.replies.append((200, {"content-length": "5"}, b"hello"))
        assert said in rig("fetch", url=f"https://site.test:{server.port}")


def test_a_proxy_is_given_the_checked_address(local, site):
    site.replies += [(200, {}, b"hello")] * 2
    local.env |= {"http_proxy": f"http://{PUBLIC}:{site.port}", "no_proxy": "site.test"}
    assert offline(local)("fetch", url="http://rebind.test/a") == "hello"
    assert [each[:2] for each in site.seen] == [("CONNECT", f"{PUBLIC}:80"), ("GET", "/a")]


def test_a_page_becomes_text(rig, site):
    page = '<meta charset="iso-8859-1"><h1>Café €</h1><p>See <a href="/x">this</a>.'
    headers = {"content-type": "text/html", "content-encoding": "gzip"}
    site.replies.append((200, headers, gzip.compress(page.encode("cp1252"))))
    assert rig("fetch", url=site.url) == f"# Café €\n\nSee [this]({site.url}/x)."
    site.replies += [(404, {}, b"gone"), (200, {"content-type": "application/pdf"}, b"%PDF")]
    assert rig("fetch", url=site.url) == "ERROR: the server answered 404: gone"
    assert "application/pdf" in rig("fetch", url=site.url)


def test_size_is_bounded(rig, site):
    site.replies.append((200, {"content-encoding": "gzip"}, gzip.compress(b"a" * 2**25, 1)))
    site.replies += [(200, {}, iter(lambda: b"a" * 2**16, None))] * 2
    for _ in range(2):
        assert rig("fetch", url=site.url, offset=2**21 - 2).startswith("aa\n[The page is over 2")
    assert rig("fetch", url=site.url).endswith("a\n[There is more. Read on with offset 24000.]")


def test_search_has_no_provider_until_one_is_chosen(rig):
    assert "no tool named" in rig("web_search", query="x")
    assert "webSearch" in rig.warnings[0]


LINK = "https://a.test/?b=1"
DUCKS = """<a class="result__a" href="https://duckduckgo.com/y.js?ad=1">Advert</a>
<h2><a class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fa.test%2F%3Fb%3D1&amp;rut=1">
Rye</a></h2><a class="result__snippet" href="#">A <b>dark</b> loaf</a>"""
QUERY = "rye & é"
WIRES = {
    "tavily": (
        ("POST", "/search", {"query": QUERY, "max_results": 1}),
        {"authorization": f"Bearer {KEY}"},
        {"results": [{"title": "Rye", "url": LINK, "content": "A dark loaf"}]},
    ),
    "exa": (
        (
            "POST",
            "/search",
            {"query": QUERY, "numResults": 1, "contents": {"text": {"maxCharacters": 500}}},
        ),
        {"x-api-key": KEY},
        {"results": [{"title": "Rye", "url": LINK, "text": "A dark\nloaf"}]},
    ),
    "google": (
        ("GET", "/customsearch/v1", {"key": KEY, "cx": "cx1", "q": QUERY, "num": "1"}),
        {},
        {"items": [{"title": "Rye", "link": LINK, "snippet": "A dark loaf"}]},
    ),
    "searxng": (
        ("GET", "/search", {"q": QUERY, "format": "json"}),
        {},
        {"results": [{"title": "Rye", "url": LINK, "content": "A dark loaf"}, {"title": "More"}]},
    ),
    "duckduckgo": (("GET", "/html/", {"q": QUERY}), {}, DUCKS),
}


@pytest.mark.parametrize("provider", WIRES)
def test_each_search_provider(local, site, provider):
    request, needed, answer = WIRES[provider]
    settings = {"provider": provider, "url": f"http://127.0.0.1:{site.port}/", "key": "{env:K}"}
    local.write("config.json", {"webSearch": settings})
    local.env |= {"K": KEY, "GOOGLE_CSE_ID": "cx1"}
    rig = Rig(local, {"a": ["web_search"]})
    body = answer if isinstance(answer, str) else json.dumps(answer)
    site.replies += [(200, {}, body.encode()), (401, {}, f"bad {KEY}".encode())]
    said = rig("web_search", query=QUERY, num_results=1)
    assert said == f"Title: Rye\nLink: {LINK}\nSummary: A dark loaf"
    method, target, headers, sent = site.seen[0]
    url = urlsplit(target)
    assert (method, url.path, json.loads(sent) if sent else dict(parse_qsl(url.query))) == request
    assert {name: headers[name] for name in needed} == needed
    assert rig("web_search", query="x") == f"ERROR: {provider} answered 401: bad [redacted]"


def test_a_missing_key_stops_start_up(local):
    local.write("config.json", {"webSearch": {"provider": "exa"}})
    local.env["EXA_API_KEY"] = ""
    with pytest.raises(LampsonError, match="EXA_API_KEY"):
        local.client().agents()
