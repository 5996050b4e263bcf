"""What a workload may ask of an interface."""

from dataclasses import dataclass

from tests.bench.sweep import shop


@dataclass
class Order:
    product: str
    quantity: int


class NoWay(Exception):
    """The interface has no way to do this."""


def no_way(*_):
    raise NoWay


class Interface:
    """`say(text, thread)` gives the answer. A subclass replaces each other verb that it has."""

    approved = no_way  # As `say`, with a yes to the approval that is asked for.
    structured = no_way  # As `say`, giving an `Order`.
    history = no_way  # The number of messages in a thread, all of them read.
    listed = no_way  # The number of threads that one request lists.
    delete = no_way

    def __init__(self, store):
        self.store, self.tools = store, 0

    def start(self):
        self.server = self.store.stage.serve(shop.__file__)

    def stop(self):
        self.server.stop()

    def restart(self):
        self.stop()
        self.start()

    @property
    def pid(self):
        """The engine's."""
        return self.server.process.pid

    def offer(self, tools):
        self.tools = tools

    def streamed(self, text):
        return self.say(text)
