"""A form is read or refused with Invalid, and a file's bytes come out as they went in."""

from contextlib import suppress

from llamphouse_server.api.openai.multipart import read_form
from llamphouse_server.domain.errors import Invalid
from tests.fuzz.harness import fuzz

TYPE = "multipart/form-data; boundary=edge"
FORM = (
    b'--edge\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n%b\r\n--edge--\r\n'
)


def check(data):
    content_type, _, body = data.partition(b"\n")
    with suppress(Invalid):
        for name, part in read_form(content_type.decode("latin-1"), body).items():
            assert type(name) is str and part.content in body
    if b"\r\n--edge" not in b"\r\n" + data:
        assert read_form(TYPE, FORM % data) == {"file": ("a", data)}


if __name__ == "__main__":
    seed = TYPE.encode() + b"\n" + FORM % b"text"
    encoded = seed.replace(b'filename="a"', b"filename*=utf-8''%C3%A9")
    words = (b'"', b";", b"\\", b"*", b"*0", b"*=idna''", b"\r\n--edge", b"\r\n", b"%ff", b"\0")
    fuzz(check, [seed, encoded, seed.replace(b'"a"', b'";;;;;;;;;;;;"')], words)
