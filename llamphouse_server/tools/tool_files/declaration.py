"""What a tool file declares, read from its syntax tree. None of its code runs here."""

import ast
import builtins
import datetime
import inspect
import typing
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from llamphouse.tools.definition import tool
from llamphouse_server.domain.errors import BadConfig
from llamphouse_server.domain.fields import Fields

_TYPES: dict[str, Any] = {
    name: getattr(module, name)
    for module, names in (
        (builtins, ("str", "int", "float", "bool", "list", "dict", "set", "tuple")),
        (typing, ("Any", "Optional", "Union", "Literal", "Annotated", "List", "Dict")),
        (datetime, ("date", "datetime", "time", "timedelta")),
    )
    for name in names
}


class Requires(NamedTuple):
    read: list[str]
    write: list[str]
    network: bool
    env: list[str]


class Declaration(NamedTuple):
    requires: Requires
    signature: inspect.Signature
    doc: str | None
    options: dict[str, Any]  # Those of its `@tool(...)`.

    def as_tool(self, name: str, function: Any) -> Callable[..., Any]:
        """Make `function`, which takes any keywords, look like the file's own."""
        function.__signature__, function.__doc__ = self.signature, self.doc
        options: Any = self.options | {"name": name}
        made: Callable[..., Any] = tool(function, **options)
        return made


def declare(name: str, source: bytes) -> Declaration:
    """Raises BadConfig."""
    try:
        with warnings.catch_warnings(action="ignore"):
            body = ast.parse(source).body
        function = _function(name, body)
        signature, doc = _signature(function.args), ast.get_docstring(function)
        declaration = Declaration(_requires(name, body), signature, doc, _options(name, function))
        declaration.as_tool(name, lambda **_: None)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError) as error:
        raise BadConfig(f"{name}.py: {error}") from None
    return declaration


def _function(name: str, body: list[ast.stmt]) -> ast.FunctionDef | ast.AsyncFunctionDef:
    for node in reversed(body):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
            return node
    raise ValueError(f"it defines no function '{name}'; name the tool's function after its file")


def _requires(name: str, body: list[ast.stmt]) -> Requires:
    values = [
        node.value
        for node in body
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        if isinstance(target, ast.Name) and target.id == "requires"
    ]
    if len(values) > 1:
        raise ValueError("it sets 'requires' twice; keep one")
    given = _literal(values[0]) if values else {}
    try:
        fields = Fields(given, f"{name}.py", "requires", BadConfig)
        fields.only(Requires._fields)
        read, write, env = (fields.strings(key) or [] for key in ("read", "write", "env"))
        return Requires(read, write, fields.get("network", bool) or False, env)
    except KeyError:  # A tuple, a set or bytes, for which JSON has no word.
        raise ValueError("'requires' must be a dict of lists of strings, and 'network'") from None


def _options(name: str, function: ast.FunctionDef | ast.AsyncFunctionDef) -> dict[str, Any]:
    options = {
        str(keyword.arg): _literal(keyword.value)
        for call in function.decorator_list
        if isinstance(call, ast.Call) and _last_name(call.func) == "tool"
        for keyword in call.keywords
    }
    if options.get("name", name) != name:
        raise ValueError("a tool file's name is its tool's name; remove name= from @tool")
    return options


def _signature(given: ast.arguments) -> inspect.Signature:
    if given.posonlyargs:
        raise ValueError("its parameters are passed by name; remove the '/'")
    defaults = [*[None] * (len(given.args) - len(given.defaults)), *given.defaults]
    pairs = zip([*given.args, *given.kwonlyargs], [*defaults, *given.kw_defaults], strict=True)
    return inspect.Signature(
        [
            inspect.Parameter(
                each.arg,
                inspect.Parameter.KEYWORD_ONLY,
                default=_literal(default) if default else inspect.Parameter.empty,
                annotation=_hint(each.annotation) if each.annotation and each.arg != "ctx" else Any,
            )
            for each, default in pairs
        ]
    )


def _hint(node: ast.expr) -> Any:
    match node:
        case ast.Constant(str(text)):
            return _hint(ast.parse(text.strip(), mode="eval").body)
        case ast.Constant(value) if value is None or value is ...:
            return value
        case ast.BinOp(left, ast.BitOr(), right):
            return _hint(left) | _hint(right)
        case ast.Subscript(outer, inner):
            items = inner.elts if isinstance(inner, ast.Tuple) else [inner]
            types = {"Literal": 0, "Annotated": 1}.get(_last_name(outer), len(items))
            found = (*map(_hint, items[:types]), *map(_literal, items[types:]))
            return _hint(outer)[found[0] if len(found) == 1 else found]
    if _last_name(node) not in _TYPES:
        raise ValueError(
            f"line {node.lineno}: the hint '{ast.unparse(node)}' cannot be read without running"
            f" the file; build it from {', '.join(_TYPES)}"
        )
    return _TYPES[_last_name(node)]


def _last_name(node: ast.expr) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", None) or ""


def _literal(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except ValueError:
        raise ValueError(
            f"line {node.lineno}: '{ast.unparse(node)}' cannot be read without running the file;"
            " write the value itself"
        ) from None
