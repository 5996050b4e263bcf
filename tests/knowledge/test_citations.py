"""An answer's citations, held against what its model was shown."""

import pytest

from llamphouse_server.domain.messages import Call, Message
from llamphouse_server.knowledge.citations import warning_for

FILE, OTHER = "file-" + "a" * 16, "file-" + "b" * 16
LOG = [
    Message(
        "assistant", "kb://docs/old.md and kb://docs/lie.md", extra={"warning": "kb://docs/lie.md"}
    ),
    Message("user", "What of kb://docs/asked.md?"),
    Message("tool", "kb://docs/my%20a.md:10-20 (Hours)\n> Nine\n\nkb://docs/b.pdf#page=3\n> Ten"),
    Message("tool", f'{{"results": [{{"cite": "【{FILE}†a.md】"}}]}}'),
    Message(
        "assistant", calls=tuple(Call(n, "read", f'{{"path": "kb://docs/{n}.md:1"}}') for n in "cd")
    ),
    Message("tool", "1\tEleven", call_id="c"),
    Message("tool", "not_found: there is no 'kb://docs/d.md'", call_id="d", failed=True),
]


@pytest.mark.parametrize(
    "dress", ["{}", "See {}.", "[here]({})", "**{}**, and", "`{}`", "「{}」", '"{}"']
)
def test_what_was_shown_may_be_cited_however_it_is_dressed(dress):
    names = ("my%20a.md:10-20", "my%20a.md:12", "my%20a.md", "b.pdf#page=3", "c.md:40-45", "old.md")
    for cited in (*(f"kb://docs/{name}" for name in (*names, "told.md")), f"【{FILE}†a.md】"):
        assert warning_for(dress.format(cited), "Mind kb://docs/told.md.", LOG) is None, cited


def test_each_citation_that_rests_on_nothing_is_named():
    names = ("my%20a.md:21-30", "b.pdf#page=30", "b.pdf:3", "b.pd", "d.md", "asked.md", "lie.md")
    for cited in (f"kb://docs/{name}" for name in names):
        warning = warning_for(f"kb://docs/c.md says so, as does {cited}.", "", LOG)
        assert warning == f"the answer cites {cited}, which no search gave the model"
    assert OTHER in warning_for(f"【{OTHER}†a.md】", "", LOG)
