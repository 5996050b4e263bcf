import json
from urllib.parse import quote, quote_plus

import pytest

from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.models.calling import dialect_of
from tests.models.harness import KEY, catalog

LOCAL = {"id": "p", "type": "openai", "baseUrl": "http://127.0.0.1:1/v1"}


def config(provider=None, **entry):
    return {
        "providers": [LOCAL | (provider or {})],
        "models": [{"id": "m", "provider": "p"} | entry],
    }


def wire(models, name=None):
    """Where a request would go and with which headers. Nothing is sent."""
    dialect = dialect_of(models.chain(name)[0])
    return dialect.url, dialect.headers


AZURE = {"AZURE_OPENAI_API_KEY": KEY, "AZURE_OPENAI_ENDPOINT": "https://a.openai.azure.com/"}


@pytest.mark.parametrize(
    ("name", "environ", "url"),
    [
        ("openai:x", {"OPENAI_API_KEY": KEY + "\r\n"}, "https://api.openai.com/v1/responses"),
        (
            "openai:x",
            {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": "https://eu.api.openai.com/v1/"},
            "https://eu.api.openai.com/v1/responses",
        ),
        (
            "openai:x",
            {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": "http://llm.test/v1/chat/completions"},
            "http://llm.test/v1/chat/completions",
        ),
        ("anthropic:x", {"ANTHROPIC_API_KEY": KEY}, "https://api.anthropic.com/v1/messages"),
        (
            "gemini:models/x",
            {"GOOGLE_API_KEY": KEY},
            "https://generativelanguage.googleapis.com/v1beta/models/x:streamGenerateContent?alt=sse",
        ),
        ("azure:x", AZURE, "https://a.openai.azure.com/openai/v1/chat/completions"),
        (
            "azure:x/y",
            AZURE | {"OPENAI_API_VERSION": "1"},
            "https://a.openai.azure.com/openai/deployments/x%2Fy/chat/completions?api-version=1",
        ),
        ("ollama:qwen3:8b", {}, "http://127.0.0.1:11434/v1/chat/completions"),
        ("ollama:x", {"OLLAMA_HOST": "gpu.test"}, "http://gpu.test:11434/v1/chat/completions"),
        (
            "openrouter:a/b:free",
            {"OPENROUTER_API_KEY": KEY},
            "https://openrouter.ai/api/v1/chat/completions",
        ),
    ],
)
def test_built_in_providers_need_only_their_usual_variables(name, environ, url):
    models = catalog(LLAMPHOUSE_MODEL=name, **environ)
    address, headers = wire(models)
    assert address == url
    assert any(value.endswith(KEY) for value in headers.values()) == ("ollama" not in name)
    assert models.chain(None)[0].name == name.partition(":")[2]


@pytest.mark.parametrize(
    ("provider", "usual_url", "host", "borrows"),
    [
        ({"baseUrl": "http://other.test"}, "", "other.test", False),
        ({"baseUrl": "https://api.openai.com.other.test/v1"}, "", "com.other.test", False),
        ({"baseUrl": "http://other.test"}, "http://own.test", "other.test", False),
        ({"key": "its-own-key"}, "http://own.test", "api.openai.com", False),
        ({}, "http://own.test", "own.test", True),
        ({"baseUrl": "https://api.openai.com/v1/"}, "", "api.openai.com", True),
    ],
)
def test_a_key_goes_only_to_the_address_that_it_was_set_for(provider, usual_url, host, borrows):
    models = catalog(
        config({"baseUrl": None} | provider),
        OPENAI_API_KEY=KEY,
        OPENAI_BASE_URL=usual_url,
        OPENAI_ORG_ID="org-1",
    )
    url, headers = wire(models)
    assert host in url and (KEY in str(headers)) is ("org-1" in str(headers)) is borrows


@pytest.mark.parametrize(("name", "project"), [("openai:x", "proj_1"), ("ollama:x", None)])
def test_openais_project_is_named_to_openai_alone(name, project):
    models = catalog(LLAMPHOUSE_MODEL=name, OPENAI_API_KEY=KEY, OPENAI_PROJECT_ID="proj_1")
    assert wire(models)[1].get("openai-project") == project


def test_the_default_is_the_variable_then_the_config_then_the_first():
    listed = {"providers": [LOCAL], "models": [{"id": id, "provider": "p"} for id in "abc"]}
    chosen = listed | {"defaults": {"modelId": "b"}}
    catalogs = catalog(listed), catalog(chosen), catalog(chosen, LLAMPHOUSE_MODEL="p:x")
    assert [each.chain(None)[0].id for each in catalogs] == ["a", "b", "p:x"]
    offered = [catalogs[2].offers(name) for name in ("c", "p:x", "p:y", "openai:x")]
    assert offered == [True, True, False, False]


def test_a_chain_holds_each_fallback_once():
    fallbacks = {"a": ["b", "c", "b", "a"], "b": ["p:x", "a"], "c": ["b"]}
    entries = [{"id": id, "provider": "p", "fallbacks": ids} for id, ids in fallbacks.items()]
    models = catalog({"providers": [LOCAL], "models": entries})
    assert [model.id for model in models.chain("a")] == ["a", "b", "c", "p:x"]
    assert models.chain("a") is models.chain(None)


@pytest.mark.parametrize(
    ("name", "environ", "words"),
    [
        (None, {}, "set LLAMPHOUSE_MODEL"),
        (None, {"LLAMPHOUSE_MODEL": "gpt-5"}, "LLAMPHOUSE_MODEL names the unknown model 'gpt-5'"),
        ("antropic:x", {}, "did you mean 'anthropic'"),
        ("openai:", {}, "write provider:model"),
        ("openai:x", {"OPENAI_API_KEY": " "}, "set OPENAI_API_KEY"),
        ("gemini:x", {}, "set GEMINI_API_KEY"),
        ("azure:x", {}, "'AZURE_OPENAI_ENDPOINT' must be set"),
        ("openai:x", {"OPENAI_API_KEY": f"“{KEY}”"}, "'OPENAI_API_KEY' must be one line"),
        ("ollama:x", {"LLAMPHOUSE_MODEL_RETRIES": "many"}, "RETRIES' must be a whole number"),
        ("ollama:x", {"LLAMPHOUSE_MODEL_IDLE_SECONDS": "0"}, "SECONDS' must be a number"),
    ],
)
def test_a_model_that_cannot_be_called_says_what_to_set(name, environ, words):
    with pytest.raises(BadConfig, match=words) as caught:
        catalog(**environ).chain(name)
    assert KEY not in str(caught.value)


def test_the_environment_sets_a_built_in_providers_patience():
    [model] = catalog(LLAMPHOUSE_MODEL_RETRIES="0", LLAMPHOUSE_MODEL_IDLE_SECONDS="1.5").chain(
        "ollama:x"
    )
    assert (model.provider.retries, model.provider.idle_seconds) == (0, 1.5)


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (config({"baseURL": KEY}), "'providers[0].baseURL' is not a known key; did you mean"),
        (config({"type": KEY}), "'providers[0].type' must be one of"),
        (config({"baseUrl": f"me:{KEY}@host"}), "'providers[0].baseUrl' must be set to an address"),
        (config({"key": "{env:UNSET}"}), "'providers[0].key' needs the environment variable UNSET"),
        (config({"key": "{path:absent}"}), "absent (No such file or directory); create it"),
        (config({"key": f"{KEY}\nX: 1"}), "'providers[0].key' must be one line"),
        (config({"headers": {f"Key: {KEY}": ""}}), "'providers[0].headers' has a name"),
        (config({"retries": -1}), "'providers[0].retries' must be from 0"),
        ({"providers": [LOCAL, LOCAL]}, "'providers[1].id' must differ"),
        ({"models": [{"id": "m", "provider": "ollama"}] * 2}, "'models[1].id' is used"),
        (config(provider={"id": "q"}), "'models[0].provider' names no provider"),
        (config(fallbacks=["mm"]), "'models[0].fallbacks' names the unknown model 'mm'"),
        (config(contextWindowTokens="{env:SECRET}"), "must be a whole number, not a string"),
        (config(contextWindowTokens=9, compactionThresholdTokens=10), "must not exceed"),
        (config(request={"messages": []}), "'models[0].request.messages' is written for each"),
        (config(pricingUsdPer1M={"input": -1}), "'models[0].pricingUsdPer1M.input' must not"),
        (config(systemPromptFile="wide.txt"), "save it as UTF-8"),
        (config() | {"defaults": {"modelId": "n"}}, "'defaults.modelId' names the unknown"),
    ],
)
def test_a_bad_config_names_file_key_and_remedy_but_no_secret(tmp_path, bad, words):
    (tmp_path / "wide.txt").write_text("Be brief.", encoding="utf-16")
    with pytest.raises(BadConfig) as caught:
        catalog(bad, tmp_path, SECRET=KEY)
    told = str(caught.value)
    assert told.startswith("config.json: ") and words in told and KEY not in told


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_values_come_from_the_environment_and_from_files(tmp_path, start, end):
    (tmp_path / "key").write_bytes(f"{start}{KEY}{end}".encode())
    (tmp_path / "prompt.md").write_bytes(f"{start}Sé {{env:A}}{end}brief.{end}".encode())
    headers = {"X-A": "{env:A} {env:B:-b} {{env:A} {other}", "X-Unset": "{env:B:-}"}
    models = catalog(
        config(
            {"key": "{path:key}", "headers": headers},
            systemPromptFile="prompt.md",
            contextWindowTokens="{env:WINDOW}",
            maxOutputTokens="{env:B:-}",
            reasoning=True,
        ),
        tmp_path,
        A="{env:WINDOW}",
        WINDOW="1000",
    )
    [model], (_, sent) = models.chain("m"), wire(models)
    assert (model.window, model.compact_at) == (1000, 800)
    assert model.system_prompt == "Sé {env:A}\nbrief."
    assert (sent["authorization"], sent["x-a"]) == (
        f"Bearer {KEY}",
        "{env:WINDOW} b {env:A} {other}",
    )
    assert "x-unset" not in sent


def test_every_known_secret_is_redacted_in_every_form():
    odd = 'p"ss/wörd 1'
    provider = {
        "key": KEY,
        "baseUrl": f"http://me:{quote(odd, safe='')}@llm.test/v1?sig=s1gned&api-version=2025-01-01",
        "headers": {
            "X-Team": "team {env:TEAM}",
            "Authorization": "Token l1teral",
            "X-App": "shop-1",
        },
    }
    models = catalog(
        config(provider), TEAM="t3am", GEMINI_API_KEY="AIza-unused", HTTPS_PROXY="u:pr0xy-pw@h:1"
    )
    for secret in KEY, odd, "s1gned", "t3am", "l1teral", "AIza-unused", "pr0xy-pw":
        in_json = json.dumps(secret)[1:-1]
        for form in secret, quote(secret), quote_plus(secret), in_json, in_json.replace("/", "\\/"):
            assert models.redact(f"a={form}&b") == "a=[redacted]&b"
    assert models.redact("shop-1 2025-01-01 llm.test") == "shop-1 2025-01-01 llm.test"


@pytest.mark.parametrize("dummy", ["x", "fake", "unused", "ollama", "EMPTY", "anything", "1234"])
def test_a_dummy_key_mangles_no_words(dummy):
    text = "max x of 12345: a fake, unused ollama is EMPTY of anything"
    assert catalog(OPENAI_API_KEY=dummy).redact(text) == text
