import pytest

from llamphouse.tools.docstrings import parse

GOOGLE = """Find a train.

    Slow at night.

    Args:
        origin (dict: str): Where from (see the map): a
            station's name.
        seats:
            How many.
        **rest: Ignored.

    Returns:
        origin: Not a parameter.

    Never books.
    """
NUMPY = """
    Find a train.

    Slow at night.

    Parameters
    ----------
    origin : str
        Where from (see the map): a
        station's name.

    seats
        How many.
    **rest
        Ignored.

    Returns
    -------
    origin : str
        Not a parameter.
    """
SPHINX = """Find a train.

    Slow at night.

    :param str origin: Where from (see the map): a
        station's name.
    :type origin: str
    :param seats: How many.
    :param rest: Ignored.
    :returns: Not a parameter.
    :rtype: str

    Never books.
    """


@pytest.mark.parametrize("text", [GOOGLE, NUMPY, SPHINX, GOOGLE.replace("\n", "\r\n")])
def test_each_style_gives_the_same_description_and_notes(text):
    description, notes = parse(text)
    assert description == "Find a train.\n\nSlow at night." + "\n\nNever books." * ("Never" in text)
    assert notes == {
        "origin": "Where from (see the map): a station's name.",
        "seats": "How many.",
        "rest": "Ignored.",
    }


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (None, ("", {})),
        ("Returns the sum: a and b.", ("Returns the sum: a and b.", {})),
        ("Args:\n    a: One.\n    b: Two.\n    ", ("", {"a": "One.", "b": "Two."})),
        ("Add.\n\nArgs:\n- a: One.\n\nMore.", ("Add.\n\nMore.", {"a": "One."})),
        ("Add.\n\nArgs:\n  a: One.\nReturns:\n  Sum.", ("Add.", {"a": "One."})),
        ("Parameters\n---\na, b : int\n  Terms.\nNotes\n---\nExact.", None),
        ("Add.\n:\n::\n:class:`Sum` is made.", ("Add.\n:\n::\n:class:`Sum` is made.", {})),
    ],
)
def test_untidy_docstrings(text, wanted):
    assert parse(text) == (wanted or ("Notes\n---\nExact.", {"a": "Terms.", "b": "Terms."}))
