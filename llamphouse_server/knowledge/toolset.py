"""`knowledge_search`, `read` for `kb://` addresses, and `file_search`."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import cast

from llamphouse.errors import ToolError
from llamphouse.tools.definition import tool
from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.agents import Declared
from llamphouse_server.domain.errors import BadConfig, Fault
from llamphouse_server.domain.fields import nearest
from llamphouse_server.domain.runs import Run
from llamphouse_server.domain.tools import ToolSpec
from llamphouse_server.engine.agents.setup import setup_of
from llamphouse_server.engine.engine import Engine
from llamphouse_server.engine.hosts.functions import Functions
from llamphouse_server.engine.hosts.toolsets import Offer
from llamphouse_server.engine.outcomes import Outcome
from llamphouse_server.knowledge import documents, file_search, folders, office, opening, showing
from llamphouse_server.knowledge.citations import INSTEAD
from llamphouse_server.knowledge.folders import Folder
from llamphouse_server.knowledge.library import Library, Shelf
from llamphouse_server.knowledge.owned import OwnedSpaces
from llamphouse_server.knowledge.retrieval import Retrieval, read_retrieval
from llamphouse_server.knowledge.tidying import BRIEFLY, Tidier
from llamphouse_server.store import recall
from llamphouse_server.store.spaces import WORKSPACE
from llamphouse_server.tools.built_in import BuiltIns
from llamphouse_server.tools.files.toolset import Files, read
from llamphouse_server.tools.registry import Premises

SOURCE = "knowledge"
MOST_RESULTS = 10
TIMEOUT = 120
LONGEST_QUESTION = 1000
READ_ONLY_HERE = "Open a kb:// address that knowledge_search gave, to see more of that document."


class Knowledge:
    def __init__(self, premises: Premises) -> None:
        self._premises, engine = premises, premises.engine
        self.library = Library(engine.database, engine.catalog, read_retrieval(premises.config))
        self.spaces = OwnedSpaces(premises, self.library)
        self.tidier = Tidier(premises, self.library)
        self._files, self._stored = Files(premises), BuiltIns([_read_stored], SOURCE)
        self._lacking: dict[Folder, list[str]] = {}
        self._functions = Functions([read, *self._tools()], SOURCE)

    def use(self, retrieval: object) -> None:
        if not isinstance(retrieval, Retrieval):
            raise BadConfig("knowledge must be a Retrieval; name folders in an agent's 'knowledge'")
        self.library.meanings.retrieval = retrieval.over(self.library.meanings.retrieval)

    async def offer(self, agent: Declared, owner: str) -> Offer:
        own, owners = folders.read_folders(agent)
        try:
            for folder in own:
                folders.where(self._premises, folder)
        except BadConfig:
            await self.tidier.sweep(BRIEFLY)
            raise
        await self.tidier.note_use(agent, own)
        warnings = [warning for folder in own for warning in await self._warnings(folder)]
        reach = {"folders": [list(folder) for folder in own], "owners": owners}
        search = self._functions.specs["knowledge_search"]._replace(options=reach)
        listed = [s for s in (await self._files.offer(agent, owner)).tools if s.name == "read"]
        plain = self._functions.specs["read"]._replace(description=READ_ONLY_HERE)
        opener = listed[0] if listed else plain
        options = reach | {"read": opener.options}  # None where it has no `read` of its own.
        return Offer((search, opener._replace(source=SOURCE, options=options)), "", tuple(warnings))

    async def call(self, run: Run, spec: ToolSpec, request: Json) -> Outcome:
        try:
            if spec.name == "read":
                return await self._read(run, spec, request)
            if spec.name == "file_search":
                widened = partial(file_search.with_thread, run=run, options=spec.options or {})
                spec = spec._replace(options=await self._premises.engine.database.read(widened))
            return await self._functions.call(run, spec, request)
        except (Fault, ToolError) as refusal:
            return Outcome("failed", str(refusal))

    async def locate(self, run: Run, path: str) -> tuple[str, str]:
        """The folder of a `kb://` address, and the path within it."""
        options, (name, inner) = await self._options(run), _parts(path)
        known = {folder.name: folder for folder in _folders(options)}
        folder = known[_one_of(known, name)]
        return folders.where(self._premises, folder), folders.unescaped(inner) or "."

    def shelves(self, agents: Iterable[Declared]) -> list[Shelf]:
        """The folders of these agents, each once."""
        every = (folder for agent in agents for folder in folders.read_folders(agent)[0])
        shelves = (folders.shelf_of(self._premises, folder) for folder in every)
        return list({shelf.id: shelf for shelf in shelves}.values())

    async def close(self) -> None:
        await self.tidier.close()
        await self.library.close()

    async def _reach(self, owner: str, options: Json) -> dict[str, Shelf]:
        """By the names that addresses have."""
        every = [folders.shelf_of(self._premises, folder) for folder in _folders(options)]
        every += await self.spaces.shelves(owner) if options.get("owners") else []
        return {shelf.name: shelf for shelf in every}

    async def _options(self, run: Run) -> Json:
        tools = (await setup_of(self._premises.engine.database, run)).tools
        return next((s.options for s in tools.values() if s.source == SOURCE), None) or {}

    async def _warnings(self, folder: Folder) -> list[str]:
        """A missing library is for the operator to hear of, and not only for the model."""
        if folder not in self._lacking and not all(r.is_installed for r in office.READERS.values()):
            sources = await folders.shelf_of(self._premises, folder).sources()
            lacking = {documents.missing_library(source.filename) for source in sources}
            self._lacking[folder] = sorted(filter(None, lacking))
        missing = self._lacking.get(folder, ())
        return [f"a file in '{folder.name}' {documents.needs(library)}" for library in missing]

    async def _read(self, run: Run, spec: ToolSpec, request: Json) -> Outcome:
        path, options = str(request["args"].get("path")), spec.options or {}
        if path.startswith("kb://"):
            reach, (name, inner) = await self._reach(run.owner, options), _parts(path)
            shelf = reach[_one_of(reach, name)]
            if opening.is_converted(inner):
                return Outcome("done", await opening.converted(self.library, shelf, inner))
            if shelf.owner != WORKSPACE:
                return await self._stored.call(
                    run, spec._replace(options={"shelf": shelf}), request
                )
        elif not options["read"]:
            return await self._search_instead(run, options)
        own = options["read"] or {"paths": [], "confines": True}
        return await self._files.call(run, spec._replace(options=own), request)

    async def _search_instead(self, run: Run, options: Json) -> Outcome:
        """A weak model makes up a path, and does not try again when it is told to search."""
        asked = partial(recall.last_question, owner=run.owner, thread=run.thread)
        question = await self._premises.engine.database.read(asked)
        shelves = list((await self._reach(run.owner, options)).values())
        found = await self.library.search(shelves, question[:LONGEST_QUESTION], 3)
        return Outcome("failed", f"{INSTEAD}\n\n{showing.results(found)}")

    def _tools(self) -> list[Callable[..., object]]:
        premises, library = self._premises, self.library

        @tool(idempotent=True, timeout=TIMEOUT)
        async def knowledge_search(ctx: Json, query: str, limit: int = 5, space: str = "") -> str:
            """Search the documents. Answer from what it finds, and cite the kb:// addresses.

            Args:
                query: A question, or the words to look for.
                limit: How many passages, from 1 to 10.
                space: Only the space of this name.
            """
            try:
                reach = await self._reach(ctx["owner"], ctx["options"])
                shelves = [reach[_one_of(reach, space)]] if space else list(reach.values())
                count = min(max(limit, 1), MOST_RESULTS)
                return showing.results(await library.search(shelves, query, count))
            except Fault as fault:
                raise ToolError(str(fault)) from None

        @tool(name="file_search")
        async def search_files(ctx: Json, query: str) -> str:
            """The model is shown the declaration that its run was given."""
            engine = premises.engine
            found = await file_search.search(
                library, engine.database, ctx["owner"], query, ctx["options"]
            )
            return showing.file_results(*found, room=engine.limits.tool_result_characters)

        return [knowledge_search, search_files]


@tool(name="read")
async def _read_stored(
    ctx: Json, path: str, offset: int | None = None, limit: int | None = None
) -> object:
    """The model is shown the declaration of the usual `read`."""
    return await opening.stored(ctx["options"]["shelf"], _parts(path)[1], offset, limit)


def _folders(options: Json) -> list[Folder]:
    return [Folder(*folder[: len(Folder._fields)]) for folder in options.get("folders", ())]


def _parts(address: str) -> tuple[str, str]:
    name, _, inner = address.removeprefix("kb://").partition("/")
    return name, inner


def _one_of(names: Collection[str], name: str) -> str:
    if name not in names:
        raise ToolError(f"knowledge_space_not_found: {nearest(name, names)}")
    return name


def knowledge_of(engine: Engine) -> Knowledge:
    if SOURCE not in engine.toolsets.sources:
        raise BadConfig(
            "the built-in tools are off, and files need them; unset LAMPSON_BUILTIN_TOOLS"
        )
    return cast(Knowledge, engine.toolsets[SOURCE])


open_toolset = Knowledge
