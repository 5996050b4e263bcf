"""An app's agents are stored with the runs that may call them, but not their passwords."""

import json
import re

from llamphouse.wire.strict_json import Json
from llamphouse_server.domain.fields import Fields

WITHHELD = "[withheld]"
# By an entry's key, what shows that its value may hold a credential.
_SIGNS = {"database": r"://|=", "a2a": "", "acp": ""}


class AppSecrets:
    """They stay in memory. The app gives them again whenever it starts its engine."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, str], object] = {}

    def withhold(self, entry: Json) -> Json:
        """The entry as it may be stored."""
        for key, sign in _SIGNS.items():
            if entry.get(key) and re.search(sign, json.dumps(entry[key])):
                self._kept[entry["id"], key] = entry[key]
                entry = entry | {key: WITHHELD}
        return entry

    def restore(self, entry: Fields) -> Fields:
        for key in _SIGNS:
            if entry.values.get(key) == WITHHELD:
                if (place := (entry.values.get("id", ""), key)) not in self._kept:
                    entry.refuse(key, "is not stored; go on with this run in the app that began it")
                entry = Fields(entry.values | {key: self._kept[place]}, "the app's agent")
        return entry
