import pytest

from llamphouse_server.domain.errors import NotFound
from llamphouse_server.http.router import MethodNotAllowed, Router

ROUTES = [
    ("GET", "/tasks/{id}"),
    ("POST", "/tasks/{id}"),
    ("POST", "/tasks/{id}:cancel"),
    ("POST", "/tasks/search"),
    ("GET", "/w/{workspace}/runs/{run}/card.json"),
]


@pytest.fixture
def router():
    router = Router()
    for method, pattern in ROUTES:
        router.add(method, pattern, pattern)
    return router


def test_the_most_literal_pattern_with_that_method_wins(router):
    assert router.match("POST", "/tasks/search") == ("/tasks/search", {})
    assert router.match("GET", "/tasks/search") == ("/tasks/{id}", {"id": "search"})
    assert router.match("POST", "/tasks/a:b:cancel") == ("/tasks/{id}:cancel", {"id": "a:b"})
    assert router.match("POST", "/tasks/a%3Acancel") == ("/tasks/{id}", {"id": "a:cancel"})
    assert router.match("HEAD", "/w/a/runs/%2F/card.json")[1] == {"workspace": "a", "run": "/"}


@pytest.mark.parametrize("path", ["/tasks/", "/tasks/a/", "*", "/w/a/runs/b/card-json"])
def test_an_unknown_path(router, path):
    with pytest.raises(NotFound):
        router.match("GET", path)


def test_a_wrong_method_lists_the_right_ones(router):
    with pytest.raises(MethodNotAllowed) as caught:
        router.match("PUT", "/tasks/search")
    assert (caught.value.status, caught.value.allowed) == (405, ["GET", "HEAD", "POST"])


def test_routes_are_listed_and_never_replaced(router):
    assert router.routes == ROUTES
    with pytest.raises(ValueError, match="already"):
        router.add("GET", "/tasks/{id}", None)
