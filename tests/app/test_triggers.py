from tests.app.programs import bearer
from tests.stage import eventually

ORDERS = """
    class Orders(Agent):
        triggers = [
            WebhookTrigger(
                "/hooks/orders",
                secret_env="ORDERS_SECRET",
                thread={"id": "thread"},
                message={"text": "order.note"},
                thread_metadata={"shop": "shop"},
                run_metadata={"number": "order.number"},
                idempotency={"key": "order.number"},
            ),
            WebhookTrigger("unset", secret_env="NO_SUCH_SECRET"),
            WebhookTrigger("bare"),
        ]

        async def run(self, context):
            trigger, texts = context.trigger, [message.text for message in context.messages]
            seen = trigger.source, trigger.data, len(texts)
            metadata = context.thread.metadata, context.run.metadata
            await context.insert_message(repr((*seen, *metadata)))

    app = LLAMPHouse([Orders(id="orders")], authenticator=KeyAuth("operator"))
"""


def test_a_webhook(folder):
    folder.env["ORDERS_SECRET"] = "hush"
    server = folder.serve(ORDERS)
    client = folder.client(server, key="operator")

    def post(body, secret="hush", path="/hooks/orders"):
        return server.root.post(path, body, headers=bearer(secret))

    def answer(reply):
        return eventually(lambda: client.job(reply.json["run_id"]).get("result"))["text"]

    order = {"shop": "north", "order": {"number": 0, "note": "two loaves"}}
    first, again = post(order), post(order | {"attempt": 2})
    assert (first.status, again.status) == (202, 200)
    assert again.json == first.json | {"deduped": True}
    assert answer(first) == repr(("webhook", order, 1, {"shop": "north"}, {"number": 0}))

    later = {"thread": first.json["thread_id"], "order": {"number": 1, "note": "and jam"}}
    assert answer(post(later)) == repr(("webhook", later, 3, {"shop": "north"}, {"number": 1}))
    assert answer(post([1], "operator", "/bare")) == repr(("webhook", {"payload": [1]}, 0, {}, {}))

    refusals = [
        (409, post({"order": {"number": 0, "note": "three loaves"}})),
        (404, post({"thread": "absent", "order": {"number": 2, "note": "a"}})),
        (400, post({"thread": 5, "order": {"number": 2, "note": "a"}})),
        (400, post({"order": {"note": "no number"}})),
        (400, post({"order": {"number": 2, "note": ["a"]}})),
        (400, post(b"number=2")),
        (401, server.root.post("/hooks/orders", order)),
        (403, post(order, "operator")),
        (403, post({}, "hush", "/bare")),
        (503, post({}, "", "/unset")),
    ]
    assert [reply.status for _, reply in refusals] == [status for status, _ in refusals]
    assert len(client.threads()) == 2
