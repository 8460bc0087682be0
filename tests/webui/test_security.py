import pytest

from tests.webui.support import broadcast
from webui.app import create_app
from webui.security import Access

MARK = {"query": "北京", "recording_id": 1, "start": 0, "relevant": True}


@pytest.fixture(autouse=True)
def one_recording(archive):
    broadcast(archive, "a", "北京")


def test_only_trusted_hosts_are_answered(client):
    hosts = ["localhost:8000", "[::1]:80", "127.0.0.1", "evil.example", "localhost.evil.example"]
    assert [client.get("/", headers={"Host": host}).status_code for host in hosts] == [200] * 3 + [
        400
    ] * 2


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:9999"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://localhost"}, 200),
        ({}, 200),
    ],
)
def test_other_sites_cannot_write(client, headers, status):
    assert client.post("/api/judgements", json=MARK, headers=headers).status_code == status
    assert bool(client.get("/api/qrels.txt").data) == (status == 200)


def test_a_password_guards_pages_audio_feeds_and_the_api(archive):
    client = create_app(archive, Access("密码", ("radio.example",))).test_client()
    pages = "/", "/mentions", "/static/style.css", "/api/lists/feed.atom?list=a"
    for address in (*pages, "/api/search?q=a", "/api/recordings/1/clip"):
        assert (
            client.get(address).status_code
            == client.get(address, auth=("x", "no")).status_code
            == 401
        )
    assert client.get("/", auth=("x", "密码"), headers={"Host": "radio.example"}).status_code == 200


@pytest.mark.parametrize(
    ("password", "encoding"), [("密码à", "utf-8"), ("clé", "latin-1"), ("a=b c", "ascii")]
)
def test_any_password_serves_as_a_bearer_token(archive, password, encoding):
    client = create_app(archive, Access(password)).test_client()

    def status(token):
        header = f"Bearer {token.encode(encoding).decode('latin-1')}"  # as WSGI hands it over
        return client.get("/api/status", headers={"Authorization": header}).status_code

    assert [status(password), status(password + "x"), status("")] == [200, 401, 401]
