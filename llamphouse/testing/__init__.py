"""A scripted model, for testing agents offline."""

from .model import ScriptedModel
from .replies import Reply, call, fail, raw, say
from .request import Request

__all__ = ["Reply", "Request", "ScriptedModel", "call", "fail", "raw", "say"]
