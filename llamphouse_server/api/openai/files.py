"""Every mention of a file or a vector store in a request comes here."""

from typing import NoReturn

from llamphouse_server.domain.fields import Fields


def refuse(fields: Fields, key: str) -> NoReturn:
    fields.refuse(
        key,
        "needs files or vector stores, which this server does not support; send the text in the"
        " message, or an image as a data URL",
    )


def check_attachments(message: Fields) -> None:
    if message.get("attachments", list):
        refuse(message, "attachments")


def check_resources(owner: Fields) -> None:
    """Lists that name nothing, as many clients send them, ask for nothing."""
    resources = owner.child("tool_resources")
    resources.only(("file_search", "code_interpreter"))
    for tool in resources.values:
        if any(resources.child(tool).values.values()):
            refuse(resources, tool)
