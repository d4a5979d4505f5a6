import gzip
import json
import logging
import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from maps.errors import MapError
from maps.feeds import Feed
from maps.sources import HOUR_S, Policy
from maps.tokens import Token
from tests.publisher import publishing

T0 = 1_800_000_000.0
POLICY = Policy("zones", every_s=60, max_age_s=HOUR_S, limit_mb=1, deadline_s=20)
SECRET = "s3cr3t+/="
BEARER = Token("TOKEN", SECRET)
IN_QUERY = Token("TOKEN", SECRET, parameter="apikey")


def read_json(path):
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise MapError(f"{path}: not JSON: {path.read_bytes()[:40]!r}") from None


@pytest.fixture
def start(publisher):
    """A feed in a new run of the program, after its first attempt."""

    def start(now_s=T0, token=None, read=read_json, **policy):
        feed = Feed(f"{publisher.url}/zones.json?v=1", replace(POLICY, **policy), read, token)
        feed.refresh(now_s)
        return feed

    return start


def test_an_unchanged_feed_is_confirmed_without_being_sent_again(publisher, start):
    publisher.serve("[1]", ETag='"a"', Last_Modified=formatdate(T0, usegmt=True))
    feed = start()
    first = feed.value
    publisher.serve(status=304)
    assert not feed.refresh(T0 + 59)
    assert len(publisher.requests) == 1
    assert not feed.refresh(T0 + 60)
    assert publisher.requests[1].headers["If-None-Match"] == '"a"'
    assert publisher.requests[1].headers["If-Modified-Since"] == formatdate(T0, usegmt=True)
    assert (feed.value is first, feed.status.age_s(T0 + 70)) == (True, 10)


def test_only_new_content_is_a_change(publisher, start):
    publisher.serve("[1]")
    feed = start()
    assert not feed.refresh(T0 + 60)
    publisher.serve(gzip.compress(b"[2]"), Content_Encoding="gzip")
    assert feed.refresh(T0 + 120)
    assert feed.value == [2]


@pytest.mark.parametrize(
    ("answer", "trouble"),
    [
        ({"status": 500}, "HTTP 500"),
        ({"status": 401}, "token is missing or wrong"),
        ({"status": 204}, "HTTP 204"),
        ({"status": 206, "body": "[2]"}, "HTTP 206"),
        ({"status": 400, "body": '{"error": true, "reason": "Bad latitude"}'}, "Bad latitude"),
        ({"body": " \n"}, "empty"),
        ({"body": "<html>Log in to the hotel</html>", "ETag": '"b"'}, "not JSON"),
        ({"body": "[2]", "Content_Length": 99}, "cut short"),
        ({"body": "[1", "Content_Length": None}, "cut short"),
        ({"body": gzip.compress(b"[2]")[:-4], "Content_Encoding": "gzip"}, "cut short"),
        ({"body": "[2]", "Content_Encoding": "gzip, gzip"}, "only gzip"),
        ({"body": "[2]", "Content_Length": 10**10}, "limit of 1 MB"),
        ({"body": " " * 2_000_000, "Content_Length": None}, "limit of 1 MB"),
        ({"body": gzip.compress(bytes(5_000_000)), "Content_Encoding": "gzip"}, "limit of 1 MB"),
        ({"status": 302, "Location": "/zones.json"}, "more than 5 times"),
        ({"status": 302, "Location": "file:///zones.json"}, "redirected from http to file"),
    ],
)
def test_a_bad_answer_never_replaces_the_last_good_copy(publisher, start, answer, trouble):
    publisher.serve("[1]", ETag='"a"')
    running = start()
    publisher.serve(**answer)
    assert not running.refresh(T0 + 600)
    for feed in (running, start(T0 + 600)):
        assert (feed.require(T0 + 600), feed.status.age_s(T0 + 600)) == ([1], 600)
        assert feed.status.trouble.startswith(f"{publisher.url}/zones.json: ")
        assert trouble in feed.status.trouble
    assert publisher.requests[-1].headers["If-None-Match"] == '"a"'


def test_a_reader_that_crashes_is_only_trouble(publisher, start):
    publisher.serve("[1]")
    assert "ZeroDivisionError" in start(read=lambda _: 1 / 0).status.trouble


def test_a_server_that_trickles_meets_the_deadline(publisher, start):
    def trickle(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
        while True:
            request.wfile.write(b"z")
            time.sleep(0.02)

    publisher.answer = trickle
    with pytest.raises(MapError, match=r"not finished after 0\.3 s; there is no earlier copy"):
        start(deadline_s=0.3).require(T0)


@pytest.mark.parametrize("now_s", [T0 + 3 * HOUR_S, T0 - 3 * HOUR_S])
def test_a_copy_too_old_or_from_the_future_is_not_trusted(publisher, start, now_s):
    publisher.serve("[1]")
    start()
    publisher.serve(status=503)
    with pytest.raises(MapError, match=r"HTTP 503.*3 h old, and the limit is 60 min"):
        start(now_s).require(now_s)


def test_a_damaged_copy_is_fetched_afresh(publisher, start):
    publisher.serve("[1]", ETag='"a"')
    start().path.write_text("[7]")
    assert start().value == [1]
    assert "If-None-Match" not in publisher.requests[-1].headers


def test_failures_back_off_and_success_clears_them(publisher, start):
    feed, asked_s = start(), []
    for second in range(1, 110):
        before = len(publisher.requests)
        feed.refresh(T0 + second)
        asked_s += [second] * (len(publisher.requests) - before)
    assert asked_s == [15, 45, 105]
    publisher.serve("[1]")
    assert feed.refresh(T0 + 225)
    assert feed.status.trouble is None


@pytest.mark.parametrize("retry_after", ["600", formatdate(T0 + 600, usegmt=True)])
def test_retry_after_is_honoured_even_by_the_next_run(publisher, start, retry_after):
    publisher.serve(status=429, Retry_After=retry_after)
    feed = start()
    feed.refresh(T0 + 599)
    assert "another 5 min" in start(T0 + 300).status.trouble
    assert len(publisher.requests) == 1
    feed.refresh(T0 + 600)
    assert len(publisher.requests) == 2


def test_a_token_is_sent_where_it_is_asked_for(publisher, start):
    for token in (BEARER, Token("TOKEN", SECRET, header="X-Key"), IN_QUERY):
        start(token=token)
    bearer, header, query = publisher.requests
    assert bearer.headers["Authorization"] == f"Bearer {SECRET}"
    assert (header.headers["X-Key"], header.headers["Authorization"]) == (SECRET, None)
    assert query.path == "/zones.json?v=1&apikey=s3cr3t%2B%2F%3D"


@pytest.mark.parametrize("token", [BEARER, IN_QUERY])
def test_a_token_is_never_logged_shown_or_stored(publisher, start, token, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    publisher.serve("[1]", ETag=SECRET)
    feed = start(token=token)
    publisher.serve(json.dumps({"reason": f"{SECRET} is no key"}), 400)
    feed.refresh(T0 + 60)
    assert "*** is no key" in feed.status.trouble
    files = list(tmp_path.rglob("*"))
    kept = [file.read_text() for file in files if file.is_file()]
    assert "s3cr3t" not in f"{caplog.text} {feed.status} {token} {files} {kept}"


def test_the_copy_is_private(publisher, start, tmp_path):
    publisher.serve("[1]")
    private = (start().path, tmp_path / "cache" / "roost")
    assert [each.stat().st_mode & 0o077 for each in private] == [0, 0]


@pytest.mark.parametrize("token", [BEARER, Token("TOKEN", SECRET, header="X-Key"), IN_QUERY])
def test_a_redirect_takes_no_token_to_another_origin(publisher, start, token):
    def pass_on(request):
        request.send_response(302)
        request.send_header("Location", mirror.url + request.path)
        request.end_headers()

    with publishing() as mirror:
        mirror.serve("[1]")
        publisher.answer = pass_on
        assert start(token=token).value == [1]
    assert "s3cr3t" not in f"{mirror.requests[0].path} {mirror.requests[0].headers}"


def test_a_proxy_is_not_given_a_token_meant_for_loopback(publisher, start, monkeypatch):
    publisher.serve("[1]")
    with publishing() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert start(token=BEARER).value == [1]
    assert proxy.requests == []


@pytest.mark.parametrize(
    ("url", "remedy"),
    [
        ("http://feeds.invalid/z.json", "clear text; use https"),
        ("http://127.0.0.1.feeds.invalid/z.json", "clear text; use https"),
        ("https://me:s3cr3t@feeds.invalid/z.json", "holds a password"),
        ("file:///z.json", "not a usable URL"),
        ("https://feeds.invalid:port/z.json", "not a usable URL"),
    ],
)
def test_an_unsafe_url_is_refused_before_anything_is_sent(url, remedy):
    with pytest.raises(MapError, match=remedy) as refusal:
        Feed(url, POLICY, read_json, BEARER)
    assert "s3cr3t" not in str(refusal.value)


def test_a_token_pasted_for_its_variable_is_not_repeated():
    with pytest.raises(MapError, match="is not set") as refusal:
        Token.from_environment("s3cr3t")
    assert "s3cr3t" not in str(refusal.value)
