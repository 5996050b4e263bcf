"""An agent answers a question by calling your function."""

from llamphouse import Lampson, LampsonError, tool
from llamphouse.testing import ScriptedModel, call

QUESTION = "How many apples are in stock?"


@tool
def get_stock(item: str) -> str:
    """Get the number of items in stock."""
    answer = "There are 42 apples." if "apple" in item.lower() else "There are none."
    print(f"Tool:  get_stock({item!r}) -> {answer!r}")
    return answer


def ask(env: dict[str, str]) -> None:
    with Lampson(local={"workspace": ".", "env": env}, tools=[get_stock]) as lampson:
        print("Agent:", lampson.ask(QUESTION)["text"])


if __name__ == "__main__":
    print("You:  ", QUESTION)
    try:
        ask({})
    except LampsonError as error:
        if "no model is set" not in str(error):
            raise SystemExit(error) from None
        print("(No model is set, so a scripted one plays its part. For a real one, set")
        print(" LLAMPHOUSE_MODEL, such as openai:gpt-5, and that provider's key.)")
        with ScriptedModel(call("get_stock", item="apple"), lambda seen: seen.results[0]) as model:
            ask(model.env)
