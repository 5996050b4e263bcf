import pytest

from llamphouse_server.api.openai.multipart import read_form


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ('filename="a; name=b.txt"', "a; name=b.txt"),
        (r'FileName = "a\"b\\c\d"', r'a"b\c\d'),
        ("filename=a.txt ; size=3", "a.txt"),
        ("filename=\"=?utf-8?B?w6k=?=\"; filename*=utf-8'fr'%C3%A9", "é"),
        ('filename=""', ""),
        ('filename="' + ";" * 8000, ";" * 8000),
        ("", None),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_files_name_is_read_however_it_is_written(written, name):
    body = f'--e\r\nContent-Disposition: form-data; name="file"; {written}\r\n\r\nx\r\n--e--'
    form = read_form('multipart/form-data; charset=utf-8; boundary="e"', body.encode())
    assert form == {"file": (name, b"x")}
