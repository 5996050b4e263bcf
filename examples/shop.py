"""A shop's assistant in FastAPI. Answers stream to the browser, and refunds wait for the staff.

    pip install fastapi uvicorn
    uvicorn examples.shop:app --port 8001

It needs a configured model. Stop it while a refund waits, and the refund is there at the next
start. With AGENTS_URL and AGENTS_KEY set, the same app uses `llamphouse serve`.
A real shop takes the customer from its own sign-in, and keeps /refunds to its staff.
"""

import json
import logging
import os
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated

from fastapi import Body, FastAPI, Request
from fastapi.responses import FileResponse, JSONResponse, StreamingResponse

from llamphouse import Approval, AsyncLampson, LampsonError, ToolError, tool

ORDERS = {"c-42": {"A-17": 35}}
CLERK = {"id": "default", "instructions": "You work in a shop. Be brief.", "tools": ["refund"]}


@tool(approval=True)
async def refund(order: str, ctx: dict) -> str:
    """Refund an order."""
    # The customer comes from the app, so no wording reaches another's orders.
    euros = ORDERS.get(ctx["from"]["id"], {}).get(order)
    if euros is None:
        raise ToolError(f"This customer has no order {order}.")
    return f"Refunded {euros} euros for order {order}."


@asynccontextmanager
async def lifespan(app: FastAPI):
    url, key = os.environ.get("AGENTS_URL"), os.environ.get("AGENTS_KEY")
    where = {"url": url, "key": key} if url else {"local": {"workspace": "."}}
    async with AsyncLampson(**where, agents=[CLERK], tools=[refund]) as lampson:
        yield {"lampson": lampson}


app = FastAPI(lifespan=lifespan)


@app.get("/")
async def page():
    return FileResponse(Path(__file__).with_suffix(".html"))


@app.post("/chat/{customer}")
async def chat(request: Request, customer: str, text: Annotated[str, Body(embed=True)]):
    lampson = request.state.lampson

    async def lines():
        # By default a new message would end the wait for a refund, as not approved.
        events = lampson.stream(text, thread=customer, from_=customer, on_busy="reject")
        try:
            async for event in events:
                if event["kind"] in ("delta", "reset", "assistant", "approval"):
                    yield json.dumps({"kind": event["kind"], "data": event["data"]}) + "\n"
        except LampsonError as error:
            logging.error("%s", error)
            yield json.dumps({"kind": "busy" if error.code == "busy" else "failed"}) + "\n"

    return StreamingResponse(lines(), media_type="application/x-ndjson")


@app.get("/refunds")
async def refunds(request: Request) -> list[Approval]:
    return await request.state.lampson.approvals()


@app.post("/refunds/{id}")
async def decide(request: Request, id: str, approve: Annotated[bool, Body(embed=True)]):
    lampson = request.state.lampson
    reply = await (lampson.approve(id) if approve else lampson.deny(id))
    return {"text": reply["text"]}


@app.exception_handler(LampsonError)
async def refused(request: Request, error: LampsonError):
    return JSONResponse({"text": str(error)}, error.status or 502)
