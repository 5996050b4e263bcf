"""What a caller is shown of a failure of our own."""

from llamphouse.core import BaseAuth, LLAMPHouse
from tests.api.native.calling import V1, Api
from tests.api.native.test_face_streams import STREAMS
from tests.http.servers import built_in


class Broken(BaseAuth):
    def authenticate(self, request):
        raise RuntimeError("the password is sesame")


def test_only_the_log_has_the_traceback(tmp_path, caplog):
    with built_in(LLAMPHouse(workspace=tmp_path, authenticator=Broken())) as server:
        for path in (*STREAMS, f"{V1}/messages"):
            reply = Api(server.port, prefix="").post(path, {})
            assert reply.status == 500 and b"see the server's log" in reply.body, path
            assert b"sesame" not in reply.body and b"Traceback" not in reply.body, path
    assert "RuntimeError: the password is sesame" in caplog.text
