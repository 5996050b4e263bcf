"""Getting a page as text, in bounded time and memory."""

import asyncio
import codecs
import re
import zlib
from urllib.parse import urljoin

from llamphouse.errors import ToolError
from llamphouse.wire.client import HttpClient, Response
from llamphouse_server.tools.html_text import html_to_text

PAGE_BYTES = 2 * 2**20
REDIRECTS = 10

_HEADERS = {"accept": "text/html, text/*, */*;q=0.5", "accept-encoding": "gzip"}
_TEXTUAL = re.compile(r"^$|^text/|json|xml$|javascript|yaml|toml")
_CHARSET = re.compile(rb"""(?:charset|encoding)=["']?([\w-]{1,30})""", re.IGNORECASE)
# Python has codecs that no page uses, and `punycode` takes quadratic time.
_WEB_CODECS = ("utf-", "cp", "iso", "koi8", "mac-", "gb", "big5", "euc", "shift_jis", "tis-")


async def get_text(http: HttpClient, url: str) -> str:
    asked = url
    for _ in range(REDIRECTS + 1):
        async with await http.send("GET", url, _HEADERS, replayable=True) as response:
            if response.status in (301, 302, 303, 307, 308) and "location" in response.headers:
                url = urljoin(url, response.headers["location"])
                continue
            kind = response.headers.get("content-type", "").lower()
            media_type = kind.partition(";")[0].strip()
            if response.status < 300 and not _TEXTUAL.search(media_type):
                raise ToolError(f"the page is {media_type[:100]}, and fetch reads only text")
            body = await _body(response)
        text = body[:PAGE_BYTES].decode(_encoding(kind, body), "replace").removeprefix("\ufeff")
        if "html" in media_type or (not media_type and text.lstrip().startswith("<")):
            text = await asyncio.to_thread(html_to_text, text, url)
        if response.status >= 300:
            raise ToolError(f"the server answered {response.status}: {text[:500]}")
        if len(body) > PAGE_BYTES:
            text += f"\n[The page is over {PAGE_BYTES >> 20} MiB, and the rest was not read.]"
        return text if url == asked else f"[Redirected to {url}]\n{text}"
    raise ToolError(f"the page redirects more than {REDIRECTS} times")


async def _body(response: Response) -> bytes:
    """The body, unpacked. It ends soon after the limit."""
    coding = response.headers.get("content-encoding", "").strip().lower() or "identity"
    if coding not in ("identity", "gzip", "x-gzip", "deflate"):
        raise ToolError(f"the page is compressed with {coding[:20]}, which was not asked for")
    unpacker, body = zlib.decompressobj(zlib.MAX_WBITS | 32), bytearray()
    while len(body) <= PAGE_BYTES and not unpacker.eof and (piece := await response.read()):
        try:
            room = PAGE_BYTES + 1 - len(body)
            body += piece if coding == "identity" else unpacker.decompress(piece, room)
        except zlib.error:
            raise ToolError("the page's compressed data is damaged") from None
    return bytes(body)


def _encoding(content_type: str, body: bytes) -> str:
    """The one that the page declares."""
    found = _CHARSET.search(content_type.encode(errors="replace"))
    if not found and re.search("html|xml", content_type):
        found = _CHARSET.search(body[:2048])
    try:
        name = codecs.lookup(found[1].decode() if found else "utf-8").name
    except LookupError:
        return "utf-8"
    # Browsers read Latin-1 as Windows-1252, and pages rely on it.
    return "cp1252" if name == "iso8859-1" else name if name.startswith(_WEB_CODECS) else "utf-8"
