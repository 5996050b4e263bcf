"""A library on a real database, and an embedding model that knows a few synonyms."""

import asyncio
import io
import re
import zlib
from contextlib import asynccontextmanager
from functools import wraps

from llamphouse.testing import call
from llamphouse_server.knowledge.indexing import Source
from llamphouse_server.knowledge.library import Shelf
from llamphouse_server.knowledge.toolset import knowledge_of
from llamphouse_server.workspace import Workspace

SYNONYMS = {"automobile": "car", "physician": "doctor"}


def embed(texts, width=64, salt=""):
    vectors = [[0.0] * width for _ in texts]
    for text, vector in zip(texts, vectors, strict=True):
        for word in re.findall(r"\w+", text.lower()):
            vector[zlib.crc32(f"{SYNONYMS.get(word, word)}{salt}".encode()) % width] += 1
    return vectors


@asynccontextmanager
async def opened(folder, retrieval=None):
    engine = await Workspace(folder).open_engine("observer")
    try:
        knowledge = knowledge_of(engine)
        if retrieval:
            knowledge.use(retrieval)
        yield knowledge
    finally:
        await engine.close()


def furnish(stage, files, **agent):
    for name, content in files.items():
        (path := stage.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    stage.write("agents/clerk.agent.json", {"knowledge": ["./docs"]} | agent)

    def use(tool, **arguments):
        stage.model.script(call(tool, **arguments), lambda seen: seen.results[0])
        clients.extend([] if clients else [stage.client()])
        text = clients[0].ask("Go", agent="clerk")["text"]
        assert str(stage.folder) not in text
        return text

    clients = []
    return use


def shelf(texts, owner="local", id="shelf"):
    """`texts` is by file name, and may change later."""

    async def sources():
        return listed(texts)

    return Shelf(owner, id, id, sources)


def listed(texts):
    def source(name, text):
        return Source(name, name, str(hash(text)), lambda: asyncio.sleep(0, text.encode()))

    return [source(name, text) for name, text in texts.items()]


def synchronous(test):
    @wraps(test)
    def run(*arguments, **fixtures):
        return asyncio.run(test(*arguments, **fixtures))

    return run


def pdf(*texts):
    """With a page for each text."""
    from pypdf import PdfWriter
    from pypdf.generic import DictionaryObject, NameObject, StreamObject

    def entries(**values):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in values.items()})

    writer, font = (
        PdfWriter(),
        entries(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Courier")),
    )
    for text in texts:
        page, stream = writer.add_blank_page(200, 200), StreamObject()
        stream.set_data(f"BT /F 9 Tf ({text}) Tj ET".encode())
        page.update(entries(Resources=entries(Font=entries(F=font))))
        page.replace_contents(stream)
    writer.write(file := io.BytesIO())
    return file.getvalue()
