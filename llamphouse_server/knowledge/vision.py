"""Images, and the pages of a PDF that have no text, read by a model that can see."""

import asyncio
import base64

from llamphouse_server.domain.messages import Image, Message
from llamphouse_server.knowledge import office
from llamphouse_server.knowledge.documents import IMAGES, Unreadable, kind_of, pages_of
from llamphouse_server.models import calling
from llamphouse_server.models.interface import ModelFault, Prompt, SilentListener
from llamphouse_server.models.model import Model

ASKED = "Write out all the text in this image as Markdown, and describe whatever is not text."
_REMEDY = "give its folder a 'vision' model, or add its text"


async def read_pages(name: str, data: bytes, model: Model | None) -> tuple[list[str], str | None]:
    """And what is missing from them. Raises ModelFault if a later try may do better."""
    if kind_of(name) in IMAGES:
        if not model:
            raise Unreadable(f"is an image; {_REMEDY}")
        return [await _look(model, [(name, data)])], None
    pages, unread = await asyncio.to_thread(pages_of, name, data), []
    for at, text in enumerate(pages if kind_of(name) == ".pdf" else ()):
        if text.strip():
            continue
        try:
            images = await asyncio.to_thread(office.scans, data, at) if model else []
        except ImportError:
            raise Unreadable("has scans, which need the library Pillow; install it") from None
        except Exception:  # An image that pypdf cannot decode.
            images = []
        if model and (usable := [each for each in images if kind_of(each[0]) in IMAGES]):
            pages[at] = await _look(model, usable)
        else:
            unread.append(str(at + 1))
    remedy = "scan it again as JPEG or PNG" if model else _REMEDY
    problem = f"has no text on page {', '.join(unread[:10])}; if that is a scan, {remedy}"
    return pages, problem if unread else None


async def _look(model: Model, files: list[tuple[str, bytes]]) -> str:
    images = tuple(
        Image(f"image/{IMAGES[kind_of(name)]}", base64.b64encode(data).decode())
        for name, data in files
    )
    try:
        reply = await calling.ask(
            model, Prompt("", [Message("user", ASKED, images)]), SilentListener()
        )
    except ModelFault as fault:
        if fault.kind in ("rejected", "overflow"):
            raise Unreadable(f"could not be looked at: {fault}") from None
        raise
    return reply.text
