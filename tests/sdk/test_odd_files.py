import pytest

from llamphouse import LampsonError


def test_a_number_too_large_for_json_is_refused_by_its_file(local):
    local.write("agents/shop.agent.json", '{"temperature": 1e999}')
    with pytest.raises(LampsonError, match=r"shop\.agent\.json.*1e999 is not a finite number"):
        local.client().ask("Hi", agent="shop")


@pytest.mark.parametrize(
    ("name", "text", "remedy"),
    [
        ("config.json.txt", "{}", "config.json.txt is not read; take .txt off"),
        ("agents/a.agent.json.txt", "{}", "a.agent.json.txt is not read; take .txt off"),
        ("agents/a.agent.json", r'{"knowledge": ["C:\Users"]}', "in a path write /"),
        ("agents/a.agent.json", '{"instructions": "a\r\nb"}', "write a line break in it as"),
        ("agents/a.agent.json", "{“instructions”: “a”}", "use the plain double quote"),
    ],
)
def test_a_slip_of_the_editor_gets_its_remedy(local, name, text, remedy):
    local.write(name, text)
    with pytest.raises(LampsonError, match=remedy):
        local.client().agents()
