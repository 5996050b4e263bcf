from llamphouse.core import Agent


def agent(run=None, **attributes):
    """A function of the context as an agent of that name."""
    if run is None:
        return lambda run: agent(run, **attributes)
    return type("Made", (Agent,), {"run": staticmethod(run), **attributes})(id=run.__name__)


def data_of(result, kind):
    return [data for each, data in result["events"] if each == kind]
