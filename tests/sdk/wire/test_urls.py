import os

import pytest

from llamphouse.wire.urls import parse_url, proxy_for


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


def proxy_of(url):
    proxy = proxy_for(parse_url(url).origin)
    return proxy and str(proxy.origin)


@pytest.mark.parametrize(
    ("url", "authority", "target"),
    [
        (" HTTPS://API.test:443\n", b"api.test", b"/"),
        ("http://a.test:8080/é b%2F?q=é b#part", b"a.test:8080", b"/%C3%A9%20b%2F?q=%C3%A9%20b"),
        ("http://[::1]:80?a", b"[::1]", b"/?a"),
        ("http://bücher.test/m:go", b"xn--bcher-kva.test", b"/m:go"),
    ],
)
def test_what_goes_on_the_wire(url, authority, target):
    parsed = parse_url(url)
    assert (parsed.authority, parsed.target) == (authority, target)


@pytest.mark.parametrize(
    "url", ["secret", "ftp://secret", "http://", "http://a:secret", "http://[secret", "http://a b"]
)
def test_a_malformed_url_is_not_quoted(url):
    with pytest.raises(ValueError, match="must have the form") as caught:
        parse_url(url)
    assert "secret" not in str(caught.value)


def test_each_scheme_has_its_proxy(monkeypatch):
    assert proxy_of("https://a.test") is None
    monkeypatch.setenv("ALL_PROXY", "all.test:1")
    monkeypatch.setenv("https_proxy", "http://secure.test:2")
    assert (proxy_of("http://a.test"), proxy_of("https://a.test")) == (
        "all.test:1",
        "secure.test:2",
    )
    monkeypatch.setenv("ALL_PROXY", "socks5://all.test")
    with pytest.raises(ValueError, match="ALL_PROXY"):
        proxy_of("http://a.test")


def test_loopback_and_no_proxy_go_direct(monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://proxy.test:1")
    monkeypatch.setenv("NO_PROXY", ".A.test, b.test:81,192.0.2.0/24")
    for host in ["localhost", "127.0.0.2", "[::1]", "a.test", "x.a.test", "b.test:81", "192.0.2.7"]:
        assert proxy_of(f"http://{host}") is None
    for host in ["nota.test", "b.test", "198.51.100.1", "localhost.test"]:
        assert proxy_of(f"http://{host}") == "proxy.test:1"
    monkeypatch.setenv("NO_PROXY", "*")
    assert proxy_of("http://b.test") is None
