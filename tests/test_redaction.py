"""Keys and tokens reach no log, however they are written."""

import json

import pytest

from readproof.agents.channel import AgentLog
from readproof.agents.specs import parse_spec
from readproof.errors import UsageError
from readproof.redaction import redact

SECRET = "s3cr3tV4lue-0123456789"
BODY = ["MIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQg0123456789abcdef", "Zm9vYmFy=="]
KEY = ["-----BEGIN PRIVATE KEY-----", *BODY, "-----END PRIVATE KEY-----"]
FORMS = [
    "Authorization: Bearer {}",
    "sending bearer {} now",
    "Authorization: DPoP {}",
    "GET /aun?access_token={}&v=1",
    "API_KEY={} ./agent",
    "agent --token {} --verbose",
    "agent --client-secret={}",
    "agent --password '{}' --verbose",
    "['agent', '--token', '{}', '-v']",
    "secret_key={}",
    "AWS_SECRET_ACCESS_KEY={}",
    '{{"refresh_token": "{}"}}',
    '"{{\\"token\\":\\"{}\\"}}"',
    "{{ accessToken: '{}' }}",
    "{{AccessToken:{} Slot:default}}",
    "Identity(password='{}')",
    "wss://alice:{}@gateway.one.test/aun",
]


@pytest.mark.parametrize("form", FORMS)
def test_a_secret_is_hidden_and_the_rest_is_kept(form):
    assert redact(form.format(SECRET)) == form.format("<redacted>")


@pytest.mark.parametrize(
    "text", ["invalid token: expired", "Bearer token is missing", '{"token_type": "Bearer"}', "max_tokens=5"]
)
def test_prose_is_left_alone(text):
    assert redact(text) == text


def test_every_cookie_is_hidden():
    assert redact(f"Cookie: theme=dark; sid={SECRET}\nnext") == "Cookie: <redacted>\nnext"


@pytest.mark.parametrize(
    ("arguments", "variable", "value", "is_hidden"),
    [
        ("--key '{}'", "UNUSED", SECRET, True),
        ("--password '{}'", "UNUSED", "two words 123", True),
        ("--auth={}", "UNUSED", SECRET, True),
        ("", "MY_API_TOKEN", SECRET, True),
        ("", "DB_PASSWORD", "postgres", False),
        ("--key {}", "UNUSED", __file__, False),
        ("--monkey {}", "UNUSED", SECRET, False),
    ],
)
def test_an_agents_secret_setting_is_hidden_without_its_name(
    monkeypatch, arguments, variable, value, is_hidden
):
    monkeypatch.setattr("readproof.redaction._settings", [])
    monkeypatch.setenv(variable, value)
    parse_spec(f"mine=agent {arguments.format(value)}")
    assert redact(f"using {value}") == f"using {'<redacted>' if is_hidden else value}"


@pytest.mark.parametrize("size", [1, 7, 64, 10_000])
@pytest.mark.parametrize("prefix", ["", "12:00:01 DEBUG "])
def test_a_log_holds_no_secret_however_it_is_cut_into_writes(tmp_path, size, prefix):
    lines = ["d\u00e9but", *KEY, *(form.format(SECRET) for form in FORMS), "the end"]
    data, log = "\n".join(prefix + line for line in lines).encode(), AgentLog(tmp_path / "log")
    for start in range(0, len(data), size):
        log.write(data[start : start + size])
    tail = log.tail()
    log.end()
    for text in (tail, (tmp_path / "log").read_text(encoding="utf-8")):
        assert not any(secret in text for secret in (SECRET, *BODY))
        assert text.startswith(f"{prefix}d\u00e9but\n")
        assert text.rstrip().endswith("the end")


def test_a_secret_that_the_agent_was_given_is_hidden_without_its_name():
    log = AgentLog()
    log.hide_secrets_of(json.dumps({"identity": {"signing_key": SECRET, "private_key_pem": "\n".join(KEY)}}))
    log.write(f"loaded {SECRET} and {BODY[0]}\n".encode())
    assert log.tail() == "loaded <redacted> and <redacted>\n"


def test_a_command_that_cannot_be_split_is_not_echoed():
    with pytest.raises(UsageError, match="No closing quotation") as refusal:
        parse_spec(f"mine=agent --key {SECRET} 'unclosed")
    assert SECRET not in refusal.value.cause
