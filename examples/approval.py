"""Stream an answer, and ask a person before a large refund. Needs a configured model."""

from llamphouse import Approval, Lampson, tool


@tool(approval=lambda euros: euros > 20)
def refund(order: str, euros: int) -> str:
    """Refund an order."""
    return f"Refunded {euros} euros for order {order}."


def confirm(approval: Approval) -> bool:
    return input(f"\nAllow {approval['tool']} {approval['args']}? [y/N] ").strip() == "y"


if __name__ == "__main__":
    with Lampson(local={"workspace": "."}, tools=[refund], on_approval=confirm) as lampson:
        for event in lampson.stream("Refund 35 euros for order A-17."):
            if event["kind"] == "delta":
                print(event["data"], end="", flush=True)
            elif event["kind"] == "reset":
                print("\n(starting again)")
        print()
