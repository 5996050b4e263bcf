import pytest

from tests.api.native.calling import Api


@pytest.mark.parametrize("order", ["asc", "desc"])
def test_paging_backwards_while_more_are_added(served, order):
    api, numbers = Api(served.serve().port, prefix=""), list(map(str, range(45)))
    said = [{"role": "user", "content": number} for number in numbers]
    path = f"/threads/{api.post('/threads', {'messages': said}).json['id']}/messages"
    seen, more = api.get(f"{path}?order={order}&limit=100").json["data"][-1:], []
    while not more or more[-1]:
        page = api.get(f"{path}?order={order}&limit=20&before={seen[0]['id']}").json
        seen, more = page["data"] + seen, [*more, page["has_more"]]
        api.post(path, {"role": "user", "content": "later"})
    expected = numbers if order == "asc" else ["later", "later", *numbers[::-1]]
    assert [message["content"][0]["text"]["value"] for message in seen] == expected
    assert more == [True, True, False]
