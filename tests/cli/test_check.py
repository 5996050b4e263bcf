import pytest

from llamphouse.testing import call, fail


def findings(done, verdict):
    assert done.stderr == ""
    return [line[5:] for line in done.stdout.splitlines() if line.startswith(verdict)]


def test_a_sound_workspace_passes_with_no_thread_left_and_no_tool_run(local, tools):
    local.command("init")
    local.write("agents/shop.agent.json", {"tools": ["stock", "refund"]})
    local.model.script(call("stock", product="bread"))
    done = local.command("check", *tools)
    assert done.returncode == 0 and len(findings(done, "ok")) == len(done.stdout.splitlines())
    assert "model openai:scripted: it answers" in findings(done, "ok")
    assert [request.tools for request in local.model.requests] == [["stock", "refund"]]
    assert local.client().threads() == []


def test_a_fallback_does_not_hide_a_failing_model(local):
    models = [{"id": "main", "provider": "openai", "fallbacks": ["openai:spare"]}]
    local.write("config.json", {"models": models})
    del local.env["LLAMPHOUSE_MODEL"]
    local.model.script(fail(401, f"Bad \x1b[2J key {local.env['OPENAI_API_KEY']}"), "OK")
    done = local.command("check")
    (failure,) = findings(done, "FAIL")
    assert done.returncode == 1 and failure.startswith("model main") and "OPENAI_API_KEY" in failure
    assert local.env["OPENAI_API_KEY"] not in done.stdout and "\x1b" not in done.stdout
    assert "model openai:spare: it answers" in findings(done, "ok")


def test_a_default_model_is_needed_only_if_an_agent_lacks_its_own(local):
    del local.env["LLAMPHOUSE_MODEL"]
    assert "set LLAMPHOUSE_MODEL" in findings(local.command("check"), "FAIL")[0]
    local.write("agents/shop.agent.json", {"model": "openai:own"})
    local.model.script("OK")
    assert local.command("check").returncode == 0


@pytest.mark.parametrize("name", ["config.json", "agents/shop.agent.json"])
def test_a_bad_file_is_named(local, name):
    local.write(name, {"modell": 1})
    done = local.command("check")
    assert done.returncode == 1
    assert f"{name}: 'modell' is not a known key; did you mean" in findings(done, "FAIL")[0]


def test_a_missing_or_unlisted_tool_is_a_warning(local, tools):
    local.write("agents/shop.agent.json", {"tools": ["stok", "refund"]})
    local.model.script("OK")
    done = local.command("check", *tools)
    missing, unlisted = findings(done, "warn")
    assert done.returncode == 0 and "'stok'" in missing and "'stock'" in unlisted


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (None, "there is no file"),
        ("def plain(): ...", "has no tools"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(0)", "line 1: SystemExit"),
        ("from llamphouse import tool\n@tool\ndef f(x: 'Gone'): ...", "parameter 'x'"),
    ],
)
def test_a_bad_tools_file_fails_and_the_rest_is_still_checked(local, tmp_path, code, expected):
    if code:
        (tmp_path / "bad.py").write_text(code)
    local.model.script("OK")
    done = local.command("check", "--tools", str(tmp_path / "bad.py"))
    assert done.returncode == 1 and expected in findings(done, "FAIL")[0]
    assert "model openai:scripted: it answers" in findings(done, "ok")


def test_a_mistyped_folder_is_not_made(local):
    local.folder.rmdir()
    assert local.command("check").returncode == 1 and not local.folder.exists()
