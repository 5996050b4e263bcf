"""A search over HTTP never keeps silent for long, and the SDK asks until it has the answer."""

from tests.api.native.calling import Api

HASTY = """
from llamphouse.core import LLAMPHouse
from llamphouse_server.knowledge import recall

recall.PATIENCE = 0
app = LLAMPHouse()
"""


def test_the_first_search_of_a_large_store(served):
    (app := served.folder / "app.py").write_text(HASTY)
    port = served.serve(str(app)).port
    said = [{"role": "user", "content": text} for text in (*["horse"] * 800, "zebra")]
    assert Api(port, prefix="/v1").post("/threads", {"messages": said}).status == 200
    refusal = Api(port).post("/search", {"query": "zebra"})
    assert (refusal.status, refusal.json["code"]) == (503, "indexing")
    assert [hit["text"] for hit in served.client().search("zebra")] == ["zebra"]
