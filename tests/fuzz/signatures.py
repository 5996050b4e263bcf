"""Nothing but the genuine request verifies, and no header makes the check raise."""

from llamphouse.wire import signing
from tests.fuzz.harness import fuzz

URL, BODY, SECRET, NOW = "https://app.test/tools", b"{}", "whsec_1", 1_700_000_000
SIGNED = signing.sign_request(URL, BODY, SECRET, "key", NOW)
CALLBACK = signing.sign_body(BODY, SECRET)
GENUINE = [value.encode() for value in (*SIGNED.values(), CALLBACK)]


def check(data):
    *values, callback = [*data.split(b"\n"), b"", b"", b""][:4]
    headers = list(zip(SIGNED, values, strict=True))
    verified = signing.verify_tool_request("POST", URL, headers, BODY, SECRET, NOW)
    assert bool(verified) == ([value.strip(b" \t") for value in values] == GENUINE[:3])
    text = callback.decode(errors="surrogateescape")
    assert signing.verify_signature(BODY, text, SECRET) == (text == CALLBACK)
    own = signing.sign_request(URL, data, SECRET, text, NOW)
    assert signing.verify_tool_request("POST", URL, own, data, SECRET, NOW)


if __name__ == "__main__":
    fuzz(check, [b"\n".join(GENUINE)], (b" ", b'"', b"\\", b",sig2=", b"0"))
