import json

from llamphouse.testing import say
from tests.api.a2a.calling import Rest, state_of, text_of
from tests.api.native.apps import recorder, reply
from tests.stage import eventually


def test_a_hook_hears_of_each_rest(clerk):
    with recorder() as app:
        login = {"scheme": "Basic", "credentials": "abc"}
        hook = {"url": app.url, "token": "t", "authentication": login}
        id = clerk.task("ask", configuration={"taskPushNotificationConfig": hook})["id"]
        eventually(lambda: app.posts)
        clerk.post(f"/tasks/{id}:cancel")
        eventually(lambda: app.posts[1:])
    tasks = [json.loads(post.body)["task"] for post in app.posts]
    assert list(map(state_of, tasks)) == ["INPUT_REQUIRED", "CANCELED"]
    headers = app.posts[0].headers
    assert (headers["authorization"], headers["x-a2a-notification-token"]) == ("Basic abc", "t")


def test_a_key_has_its_list_and_a_notification_outlives_a_crash(served, model):
    with recorder() as app:
        key = served.key("a", "--callback", f"{app.url}/hooks")
        api = Rest(served.serve().port, key)

        def send(path, **more):
            options = {"taskPushNotificationConfig": {"url": app.url + path, **more}}
            return api.say("hi", configuration=options | {"returnImmediately": True})

        assert "--callback" in send("/other").json["error"]["message"]
        assert send("/hooks", token="a\r\nX: y").status == 400
        assert not model.requests
        replies, statuses = iter([say("Hal", then="hang"), "Whole"]), iter([500, 200])
        model.respond, app.answer = lambda _: next(replies), lambda _: reply(next(statuses))
        assert send("/hooks/1").status == 200
        eventually(lambda: model.requests)
        served.restart()
        [post] = eventually(lambda: app.posts[1:])
    assert text_of(json.loads(post.body)["task"]["artifacts"][0]) == "Whole"


def test_an_open_server_calls_nobody(served):
    with recorder() as app:
        options = {"taskPushNotificationConfig": {"url": app.url}}
        assert Rest(served.serve("--public").port).say("hi", configuration=options).status == 400
