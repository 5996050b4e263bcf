import re


def test_the_workspace_loads_as_it_is(local):
    done = local.command("init")
    assert done.returncode == 0 and "llamphouse check --workspace" in done.stdout
    local.model.script("Hello.")
    assert local.client().ask("Hi")["text"] == "Hello."
    assert local.model.requests[0].system == "You are a helpful assistant."


def test_the_commented_settings_are_valid(local):
    local.command("init")
    for path in (local.folder / ".lampson").rglob("*.json"):
        text, count = re.subn(r'// (?=[{"])', "", path.read_text())
        assert count
        path.write_text(text)
    assert [agent["id"] for agent in local.client().agents()] == ["default"]


def test_nothing_is_overwritten(local):
    paths = [local.write(name, "{}") for name in ("config.json", "agents/default.agent.json")]
    done = local.command("init")
    assert done.returncode == 0 and done.stdout.count("kept") == 2
    assert [path.read_text() for path in paths] == ["{}", "{}"]


def test_no_agent_is_added_beside_others(local):
    path = local.write("agents/main.agent.json", {"id": "default"})
    assert local.command("init").returncode == 0
    assert list(path.parent.iterdir()) == [path]


def test_a_folder_that_cannot_be_made(local):
    (local.folder / ".lampson").write_text("a file")
    done = local.command("init")
    assert done.returncode == 1 and "cannot write" in done.stderr
    assert "Traceback" not in done.stderr
