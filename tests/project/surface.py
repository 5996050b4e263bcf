"""What the code offers its users, read from the code itself."""

import argparse
import ast
import inspect
import re
from importlib import import_module

import llamphouse
from llamphouse import core, testing
from llamphouse_server.cli.main import COMMANDS
from llamphouse_server.models.providers import BUILT_IN
from tests.stage import ROOT


def members(cls):
    """Its public methods and properties."""
    public = {name: getattr(cls, name) for name in dir(cls) if not name.startswith("_")}
    return {
        name: member
        for name, member in public.items()
        if inspect.isfunction(member) or isinstance(member, property)
    }


def callables():
    """Each public function, class and method, by the name that a user writes."""
    for module in (llamphouse, core, testing):
        for name in module.__all__:
            found = getattr(module, name)
            if inspect.isfunction(found):
                yield name, found
            elif inspect.isclass(found):
                if inspect.isfunction(found.__init__) or hasattr(found, "_fields"):
                    yield name, found
                yield from ((f"{name}.{key}", member) for key, member in members(found).items())


def signature(function):
    """As the docs write it: with no `self` and no annotations, and a default function by name."""
    if isinstance(function, property):
        return ""
    parameters = [
        each.replace(annotation=each.empty)
        for each in inspect.signature(function).parameters.values()
        if each.name != "self"
    ]
    return re.sub(r"<function (\w+) .*?>", r"\1", str(inspect.Signature(parameters)))


def commands():
    """Each command's words, with its options and the names of its arguments."""

    def walk(name, parser):
        words = set()
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                for word, inner in action.choices.items():
                    yield from walk(f"{name} {word}", inner)
                return
            words.update(action.option_strings or [(action.metavar or action.dest).upper()])
        yield name, words

    for name in COMMANDS:
        parser = argparse.ArgumentParser()
        import_module(f"llamphouse_server.cli.{name}").configure(parser)
        yield from ((words, taken - {"-h", "--help"}) for words, taken in walk(name, parser))


def sources(*places):
    for place in places:
        yield from (path.read_text(encoding="utf-8") for path in ROOT.glob(place))


def error_codes(*places):
    """The strings given as `code=`, assigned to `code`, or last in a `LampsonError(...)`."""
    for node in (node for text in sources(*places) for node in ast.walk(ast.parse(text))):
        given = None
        if isinstance(node, ast.keyword) and node.arg == "code":
            given = node.value
        elif isinstance(node, ast.Assign):
            names = ast.unparse(node.targets[0]).strip("()")
            given = node.value if names in ("code", "status, code") else None
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "LampsonError":
            given = node.args[2] if len(node.args) > 2 else None
        given = given.body if isinstance(given, ast.IfExp) else given
        given = given.elts[-1] if isinstance(given, ast.Tuple) else given
        if isinstance(given, ast.Constant) and isinstance(given.value, str):
            yield given.value


def variables():
    """Those with our prefixes, those read by a literal name, and the providers' own."""
    named = r'"((?:LLAMPHOUSE|LAMPSON)_[A-Z_]+)"|environ(?:\.get\(|\[)"([A-Z_]+)"'
    for text in sources("llamphouse/**/*.py", "llamphouse_server/**/*.py"):
        yield from map("".join, re.findall(named, text))
    for provider in BUILT_IN.values():
        yield from (provider.address_variable, *provider.key_variables)
