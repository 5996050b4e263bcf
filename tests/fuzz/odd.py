"""Valid JSON with one value made odd."""

ABSENT = object()
ODD = (
    *(ABSENT, None, True, False, 0, -1, 1.5, 2**63, 10**400, 1e308),
    *("", " ", "x", "a\0b", "a\ud83d", "\r\n", "%s{0}'\"\\", "²", "9" * 5000),
    *([], [None], [[]], [{}], ["a\0\ud83d"], {}, {"type": []}, {"a\0\ud83d": {"": None}}),
)


def places(value, path=()):
    """The path of the value itself, and of everything in it."""
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def replaced(value, path, new):
    if not path:
        return None if new is ABSENT else new
    copy, (key, *rest) = value.copy(), path
    if new is ABSENT and not rest:
        del copy[key]
    else:
        copy[key] = replaced(value[key], rest, new)
    return copy
