"""Agents whose instructions are their names, and a model that plays each of them."""

from llamphouse import tool
from llamphouse.testing import call


def agent(id, **keys):
    return {"id": id, "instructions": id, **keys}


def play(model, **openings):
    """Each agent opens with its reply, and then reports the results that it got."""

    def respond(request):
        name = request.system.partition("\n")[0]
        if request.role == "tool" and "answers from here on" not in request.results[0]:
            return f"{name}({' + '.join(request.results)})"
        return openings[name]

    model.respond = respond


def ask(name):
    return call(f"ask_{name}", message=f"Do it, {name}.")


def refunder(ledger):
    @tool(approval=True)
    def refund(euros: int, ctx: dict) -> str:
        ledger.append((ctx["agent"], euros))
        return f"paid {euros}"

    return refund


def told(events, kind):
    return [(event.get("child"), event["data"]) for event in events if event["kind"] == kind]


# The boss asks the desk, which hands over to the clerk; and asks the till at the same time.
OFFICE = [
    agent("boss", delegates=["desk", "till"]),
    agent("desk", handover=["clerk"]),
    agent("clerk", tools=["refund"]),
    agent("till", tools=["refund"]),
]
OPENINGS = {
    "boss": [ask("desk"), ask("till")],
    "desk": call("handover_to_clerk"),
    "clerk": call("refund", euros=1),
    "till": call("refund", euros=2),
}
ANSWER = "boss(clerk(paid 1) + till(paid 2))"
