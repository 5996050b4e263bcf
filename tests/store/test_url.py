import pytest

from llamphouse.core import PostgresDataStore


@pytest.mark.parametrize(
    ("rest", "user", "password"),
    [
        ("me:pw@db:5/shop", "me", "pw"),
        ("me:p@s/s?w:#@db:5/shop?sslmode=require", "me", "p@s/s?w:#"),
        ("me:p%40ss@db:5/shop", "me", "p@ss"),
        ("me@db:5/shop", "me", None),
        ("me@corp:pw@db:5/shop", "me@corp", "pw"),
        ("me@corp@db:5/shop", "me@corp", None),
        ("me:pw@db:5/shop?application_name=api@blue", "me", "pw"),
        ("me:pw@db:5/shop?sslrootcert=/opt/openssl@3/root.pem", "me", "pw"),
        ("db:5/shop?user=me@corp&password=pw", "me@corp", "pw"),
    ],
)
def test_an_at_sign_never_sends_the_password_to_another_host(rest, user, password):
    store = PostgresDataStore(f"postgresql://{rest}")
    assert store.place == "db:5/shop"
    assert (store.parameters["user"], store.parameters.get("password")) == (user, password)
