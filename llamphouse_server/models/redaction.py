"""Keeping known secrets out of errors and logs."""

import json
import re
from urllib.parse import quote, quote_plus, unquote, unquote_plus

MARK = "[redacted]"
# Servers that need no key are given any word. Short words are all taken to be such.
LONGEST_DUMMY_WORD = 6
DUMMY_WORDS = {"anything", "nothing", "optional", "placeholder", "required", "whatever"}


class Secrets:
    def __init__(self) -> None:
        self._known: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def add(self, secret: str) -> None:
        is_word = secret.isalpha() and len(secret) <= LONGEST_DUMMY_WORD
        if len(secret) > 3 and not is_word and secret.lower() not in DUMMY_WORDS:
            self._known.add(secret)
            self._pattern = None

    def add_url(self, url: str) -> None:
        """Learn its credentials and its query's values."""
        rest, _, query = url.partition("?")
        userinfo = rest.split("://")[-1].rpartition("@")[0]
        user, _, password = userinfo.partition(":")
        pairs = (pair.partition("=") for pair in query.split("&"))
        values = [value or name for name, _, value in pairs if name != "api-version"]
        for secret in (userinfo, password or user, *values):
            for form in (secret, unquote(secret), unquote_plus(secret)):
                self.add(form)

    def add_password(self, text: str) -> None:
        """Learn that of a URL in the text, if there is one."""
        if found := re.search(r"://[^/:@]*:(\S+)@", text):
            self.add(found[1])
            self.add(unquote(found[1]))

    def redact(self, text: str) -> str:
        if not self._known:
            return text
        if self._pattern is None:
            forms = {form for secret in self._known for form in _escaped_forms(secret)}
            longest_first = sorted(forms, key=len, reverse=True)
            self._pattern = re.compile("|".join(map(_expression, longest_first)))
        return self._pattern.sub(MARK, text)


def _escaped_forms(secret: str) -> set[str]:
    raw = secret.encode(errors="replace")
    in_json = {json.dumps(secret, ensure_ascii=only)[1:-1] for only in (True, False)}
    in_url = {quote(raw), quote(raw, safe=""), quote_plus(raw)}
    return {
        secret,
        *in_json,
        *(form.replace("/", "\\/") for form in in_json),
        *in_url,
        *(re.sub("%..", lambda escape: escape[0].lower(), form) for form in in_url),
    }


def _expression(secret: str) -> str:
    """A secret that could be part of a longer word or number counts only where it stands alone."""
    if len(secret) < 6 or (len(secret) < 12 and secret.isalpha()):
        return f"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])"
    return re.escape(secret)
