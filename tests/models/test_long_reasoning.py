"""Reasoning that is streamed as `reasoning_details`."""

import json

import pytest

from llamphouse_server.models.chat_reader import ChatReader
from llamphouse_server.models.interface import ModelFault


def details_after(*details):
    reader = ChatReader("author")
    for detail in details:
        event = {"choices": [{"delta": {"reasoning_details": [detail]}}]}
        reader.feed(f"data: {json.dumps(event)}\n\n".encode())
    reader.feed(b"data: [DONE]\n\n")
    return reader.reply().echo["parts"][0][2]["reasoning_details"]


def thought(text, index=0):
    return {"type": "reasoning.text", "index": index, "text": text}


def summary(text):
    return {"type": "reasoning.summary", "summary": text}


def test_pieces_are_joined_within_each_detail():
    pieces = thought("a\ud83d"), thought("\ude42"), thought(None), thought("b", 1)
    whole = [thought("a🙂"), thought("b", 1), summary("cd")]
    assert details_after(*pieces, summary("c"), summary("d")) == whole


def test_pieces_count_towards_the_limit_of_a_reply():
    with pytest.raises(ModelFault, match="16,000,000 characters"):
        details_after(*[thought("a" * 10**6)] * 17)
