"""Config values that come from elsewhere: `{env:NAME}`, `{env:NAME:-default}`, `{path:FILE}`."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from llamphouse.wire import strict_json
from llamphouse_server.domain.fields import Fields
from llamphouse_server.models.redaction import Secrets

TOKEN = r"\{\{|\{(env|path):([^{}]*)\}"
NUMBERS = {
    "idleSeconds",
    "retries",
    "contextWindowTokens",
    "compactionThresholdTokens",
    "maxOutputTokens",
}
# Whatever is brought in under these keys is a secret.
SECRET_HOLDERS = {"key", "headers", "request"}


class Sources:
    def __init__(self, folder: str, environ: Mapping[str, str], secrets: Secrets) -> None:
        self._folder, self._environ, self._secrets = folder, environ, secrets

    def expand(self, entry: Fields) -> Fields:
        """The same object with its tokens replaced. A key that comes out empty is unset."""
        values = {}
        for key, written in entry.values.items():
            value = self._expand(entry, key, written, key in SECRET_HOLDERS)
            if key in NUMBERS and isinstance(value, str) and value != written:
                with suppress(ValueError):  # Left a string, it is refused by name when read.
                    value = strict_json.decode(value)
            values[key] = None if value == "" else value
        return Fields(values, entry.source, entry.path, entry.error)

    def read(self, entry: Fields, key: str, name: str) -> str:
        path = os.path.join(self._folder, os.path.expanduser(name))
        try:
            with open(path, encoding="utf-8-sig") as file:
                text = file.read()
        except UnicodeDecodeError:
            entry.refuse(key, f"names the file {path}, which is not UTF-8 text; save it as UTF-8")
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            entry.refuse(key, f"names the file {path} ({reason}); create it or correct the path")
        return text.strip()

    def _expand(self, entry: Fields, key: str, value: Any, secret: bool) -> Any:
        if isinstance(value, dict):
            return {k: self._expand(entry, f"{key}.{k}", v, secret) for k, v in value.items()}
        if isinstance(value, list):
            return [self._expand(entry, key, item, secret) for item in value]
        if isinstance(value, str) and "{" in value:
            return re.sub(TOKEN, lambda token: self._resolve(entry, key, token, secret), value)
        return value

    def _resolve(self, entry: Fields, key: str, token: re.Match[str], secret: bool) -> str:
        if not token[1]:
            return "{"
        if token[1] == "path":
            value = self.read(entry, key, token[2])
        else:
            name, has_default, default = token[2].partition(":-")
            if name not in self._environ and not has_default:
                entry.refuse(
                    key,
                    f"needs the environment variable {name}; "
                    f"set it, or write {{env:{name}:-DEFAULT}}",
                )
            value = self._environ.get(name, "").strip() or default
        if secret:
            self._secrets.add(value)
        return value
