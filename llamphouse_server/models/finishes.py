"""What the reason for a reply's end means. Gateways pass each provider's words on in any API."""

from typing import Literal

from llamphouse_server.models.interface import Finish, ModelFault

CUT = """length model_length max_tokens max_output_tokens max_messages continuation pause_turn
    compaction steered reasoning_deadline_exceeded repetition"""
REFUSED = """refusal content_filter sensitive safety recitation language blocklist spii escalation
    prohibited_content model_armor image_safety image_recitation image_prohibited_content"""
BROKEN = """error abort network_error insufficient_system_resource server_timeout other
    schema_enforcement_failed malformed_function_call malformed_response unexpected_tool_call
    too_many_tool_calls image_other no_image"""

FINISHES: dict[str, Finish] = {
    "stop": "stop",
    **dict.fromkeys(CUT.split(), "length"),
    **dict.fromkeys(REFUSED.split(), "refusal"),
}
FAILURES: dict[str, Literal["passing", "overflow", "fatal"]] = {
    "model_context_window_exceeded": "overflow",
    "missing_thought_signature": "fatal",
    "pup_limited_disabled": "fatal",
    **dict.fromkeys(BROKEN.split(), "passing"),
}


def meaning(reason: str, detail: str = "", *, otherwise: Finish | None = "stop") -> Finish:
    """Raises ModelFault if the reply must not be used. Servers have many words for a whole one."""
    word = reason.lower().rpartition(" ")[2]  # As in "content_filter: SAFETY".
    if word not in FAILURES and (finish := FINISHES.get(word, otherwise)):
        return finish
    why = f"{reason} {detail}".strip()
    raise ModelFault(f"gave up on its reply ({why})", FAILURES.get(word, "passing"))
