"""The README and docs/*.md are true. What follows a block's opening fence says how it is tested:

python          a complete program, run in an empty folder with a scripted model's variables set
python no-run   only compiled
json config     loaded as .lampson/config.json, as is every `json` block of docs/models.md
json agent      loaded as an agent file

That model calls the first tool on offer with sample arguments. Then it says "OK.", or gives a
sample of the `output=` type. A program that needs other replies starts its own ScriptedModel.
Links between pages must resolve, headings included.
"""

import json
import os
import re
import subprocess
import sys

import pytest

from llamphouse.testing import call
from tests.stage import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
MARKS = {"python", "python no-run", "json", "json config", "json agent"}


def blocks(wanted):
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for found in BLOCK.finditer(text):
            mark = "json config" if (page.name, found[1]) == ("models.md", "json") else found[1]
            assert mark in MARKS or not mark.startswith(("py", "json ")), (page.name, mark)
            if mark == wanted:
                line = text.count("\n", 0, found.start()) + 1
                yield pytest.param(found[2], id=f"{page.name}:{line}")


def sample(schema):
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("type") == "object":
        return {name: sample(schema["properties"][name]) for name in schema.get("required", ())}
    return {"string": "bread", "integer": 100, "number": 100, "boolean": True, "array": []}.get(
        str(schema.get("type"))
    )


def play_along(request):
    if request.tools and request.role == "user":
        first = request.body["tools"][0]["function"]
        return call(first["name"], sample(first["parameters"]))
    _, asked, schema = request.system.rpartition("by this schema:\n")
    return json.dumps(sample(json.loads(schema))) if asked else "OK."


@pytest.mark.parametrize("code", list(blocks("python")))
def test_a_program_runs(code, model, tmp_path):
    model.respond = play_along
    (tmp_path / "example.py").write_text(code, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "example.py"],
        cwd=tmp_path,
        env=os.environ | model.env | {"PYTHONPATH": str(ROOT)},
        input="",
        capture_output=True,
        text=True,
        timeout=60,
    )
    # A tool's exception is logged, and does not end the program.
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr


def test_fragments_compile():
    for block in blocks("python no-run"):
        compile(block.values[0], block.id, "exec")


@pytest.mark.parametrize("text", list(blocks("json config")))
def test_a_config_loads(text, local):
    local.write("config.json", text)
    assert local.client().agents()


@pytest.mark.parametrize("text", list(blocks("json agent")))
def test_an_agent_file_loads(text, local):
    local.write("agents/example.agent.json", text)
    assert any(agent["id"] != "default" for agent in local.client().agents())


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub("`[^`]*`", "", prose_of(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    readme = prose_of(ROOT / "README.md")
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name})" not in readme
    ] == []
