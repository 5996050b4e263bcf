import datetime
import random

import lampson
import pytest
import requests
from http_message_signatures import (
    HTTPMessageSigner,
    HTTPMessageVerifier,
    HTTPSignatureKeyResolver,
    algorithms,
)

from llamphouse.wire.signing import sign_body, sign_request, verify_signature, verify_tool_request

URL, SECRET, NOW = "https://app.example/lampson/tools", "whsec_test", 1700000000
BODY = b'{"call_id":"c1","name":"stock","args":{},"ctx":{}}'
HEADERS = sign_request(URL, BODY, SECRET, "k1", NOW)
GENUINE = {"method": "POST", "url": URL, "headers": HEADERS, "body": BODY, "secret": SECRET}
ODD = [None, 5, "", "é\ud800", b"\xff", [1], {1: None}, [("a", "b", "c")]]


class Keys(HTTPSignatureKeyResolver):
    def resolve_public_key(self, key_id):
        return SECRET.encode()

    resolve_private_key = resolve_public_key


PEER = {"signature_algorithm": algorithms.HMAC_SHA256, "key_resolver": Keys()}


def verified(now=NOW, **changes):
    return verify_tool_request(**GENUINE | changes, now=now)


def test_the_known_vector():
    assert HEADERS == {
        "Content-Digest": "sha-256=:hoMDS5v/nVvFtGDEgjDq7/pM60mXZkn0xPNugaqqorA=:",
        "Signature-Input": 'sig1=("@method" "@target-uri" "content-digest");created=1700000000;'
        'keyid="k1";alg="hmac-sha256"',
        "Signature": "sig1=:aMk0HF1BKipVA7X5LpMckkrlYy1alRR59qn3bc5RvFo=:",
    }
    assert verified() == {"keyid": "k1", "created": NOW}


def test_http_message_signatures_verifies_ours():
    request = requests.Request("POST", URL, sign_request(URL, BODY, SECRET, "k1")).prepare()
    [result] = HTTPMessageVerifier(**PEER).verify(request)
    assert result.parameters["keyid"] == "k1"


def test_we_verify_http_message_signatures():
    request = requests.Request("POST", URL, data=BODY).prepare()
    HTTPMessageSigner(**PEER).sign(
        request,
        body=BODY,
        key_id="k2",
        label="sig1",
        created=datetime.datetime.fromtimestamp(NOW),
        covered_component_ids=("@method", "@target-uri", "content-digest"),
    )
    assert verified(headers=request.headers) == {"keyid": "k2", "created": NOW}


def test_lampson_agrees_on_genuine_and_damaged_requests():
    rng = random.Random(1)
    for _ in range(300):
        body, secret, url = rng.randbytes(20), f"whsec_é{rng.random()}", f"{URL}?q=é"
        headers = sign_request(url, body, secret, "k1", NOW)
        call = ("POST", url, headers, body, secret, NOW)
        assert lampson.verify_tool_request(*call) == verify_tool_request(*call) is not None
        assert lampson.Lampson.verify_signature(body, sign_body(body, secret), secret)
        name = rng.choice(list(headers))
        at = rng.randrange(len(headers[name]))
        headers[name] = headers[name][:at] + rng.choice("é~\n") + headers[name][at + 1 :]
        assert lampson.verify_tool_request(*call) is verify_tool_request(*call) is None


def test_a_signature_lasts_five_minutes_either_way():
    fresh = [bool(verified(now=NOW + skew)) for skew in (-301, -300, 300, 301)]
    assert fresh == [False, True, True, False]


def test_headers_may_come_in_any_frameworks_form():
    pairs = [(name.upper().encode(), value.encode()) for name, value in HEADERS.items()]
    assert verified(headers=pairs, body=BODY.decode(), method="post")
    assert verified(headers=dict(pairs), body=memoryview(BODY))


@pytest.mark.parametrize("odd", ODD, ids=ascii)
def test_odd_input_is_refused_without_raising(odd):
    for name in GENUINE:
        assert verified(**{name: odd}) is None
    for name in HEADERS:
        assert verified(headers=HEADERS | {name: odd}) is None
    good = [BODY, sign_body(BODY, SECRET), SECRET]
    assert verify_signature(*good) is True
    for index in range(3):
        assert verify_signature(*good[:index], odd, *good[index + 1 :]) is False


def test_an_empty_secret_verifies_nothing():
    assert verified(headers=sign_request(URL, BODY, "", "k1", NOW), secret="") is None
    assert not verify_signature(BODY, sign_body(BODY, ""), "")


def test_a_key_id_cannot_break_out_of_its_header():
    headers = sign_request(URL, BODY, SECRET, 'k"\r\n\\é1', NOW)
    assert headers == HEADERS
