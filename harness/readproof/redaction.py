"""Keeping keys and tokens out of logs and reports. A secret is known by its form or its name."""

import codecs
import itertools
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import unquote

REDACTED = "<redacted>"
_SHORTEST_SECRET = 8
_LONGEST_LINE = 2**16

_NAME = (
    r"(?:token|secret|passw(?:or)?d|passphrase|authorization|cookie"
    r"|(?:api|access|secret|signing)[_-]?key|private[_-]?key\w{0,12})"
)
# In a message, a bare "key" is often a map's key. As a flag or a variable it rarely is.
_SETTING = rf"(?:{_NAME}|(?<![a-z])(?:key|auth|pass|credentials?))"
_SECRET_SETTING = re.compile(rf"[\w-]*?{_SETTING}", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{1,14}")
_SECRET_NAME = re.compile(rf"{_NAME}$", re.IGNORECASE)
_KEY_BEGINS = re.compile(r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----")
_KEY_ENDS = re.compile(r"-----END [A-Z ]{0,30}KEY-----")
_KEY_BODY = re.compile(r"[A-Za-z0-9+/]{16,}=*|[A-Za-z0-9+/]+=+(?=\W*$)")
_PRIVATE_KEY = re.compile(rf"{_KEY_BEGINS.pattern}.*?({_KEY_ENDS.pattern}|\Z)", re.DOTALL)
_SCHEME = r"(?:Bearer|DPoP|Basic) +"
_WORD = r"""[^\s"'\\&,;<>(){}\[\]]"""
_QUOTED_FIELD = re.compile(rf"""({_NAME}\\*["']?\s*[:=]\s*b?\\*["'])([^"'\\]+)""", re.IGNORECASE)
_SETTING_FORMS = (
    re.compile(rf"((?<![\w-])--[\w-]{{0,30}}{_SETTING}(?:=| +))(?!-)({_WORD}+)", re.IGNORECASE),
    re.compile(rf"([?&](?:{_SETTING}|sig|signature)=)({_WORD}+)", re.IGNORECASE),
    re.compile(rf"""((?<![\w-])(?:-u|--user)[ =]["']?[\w.@-]{{1,100}}:)(?!//)({_WORD}+)"""),
    re.compile(rf"(\bX-[\w-]{{0,30}}{_SETTING}: *)({_WORD}+)", re.IGNORECASE),
    re.compile(r"(://[^\s/:@]{0,100}:)([^\s/\"']{1,200})(?=@)"),
    re.compile(r"(://)([\w%.~+=-]{8,200})(?=@)"),
)
"""Flags, query parameters, curl's user and headers, and the user part of a URL."""
_RANDOM_WORD = re.compile(
    r"(?<![\w./\\-])(?=[\w-]*\d)(?=[\w-]*[a-z])(?=[\w-]*[A-Z])[\w-]{12,200}(?![\w./\\-])"
)
_FORMS = (
    _QUOTED_FIELD,
    re.compile(rf"""(--[\w-]{{0,30}}{_SETTING}(?:["'],)? *["'])(?![-,])([^"'\n]+)(?=["'])""", re.IGNORECASE),
    re.compile(r"""(\bcookie: *)([\w-]{1,100}=[^"'\\\n]+)""", re.IGNORECASE),
    re.compile(rf"({_NAME}=(?:{_SCHEME})?|--[\w-]{{0,30}}{_NAME} +)(?!-)({_WORD}+)", re.IGNORECASE),
    # After a colon or a scheme, prose may follow: "invalid token: expired", "Bearer token is missing".
    re.compile(
        rf"((?i:{_NAME}): *(?:{_SCHEME})?|\b(?i:Bearer) +|\bDPoP +)"
        rf"(?!{_SCHEME}|[A-Z]?[a-z]{{1,14}}\.?(?!{_WORD}))({_WORD}+)"
    ),
    *_SETTING_FORMS,
    re.compile(r"(\b)(eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]{8,})"),
)


_settings: list[str] = []
"""The secrets that agents and servers were given, longest first."""


def hide_settings(command: Sequence[str], environment: Mapping[str, str]) -> None:
    """From now on, hides the values of secret flags and variables wherever they stand."""
    flags = [pair for pair in itertools.pairwise(command) if pair[0][:1] == "-" and pair[1][:1] != "-"]
    assignments = [word.partition("=")[::2] for word in command]
    settings = (*flags, *assignments, *environment.items())
    _hide(value for name, value in settings if _SECRET_SETTING.fullmatch(name))
    # A word may be a URL, a header, or a whole line for a shell.
    _hide(found[2] for form in _FORMS for found in form.finditer(" ".join(command)))


def hide_random_words(command: Sequence[str]) -> None:
    """From now on, hides each long run of digits and letters of both cases that the command holds."""
    _hide(word for argument in command for word in _RANDOM_WORD.findall(argument))


def _hide(values: Iterable[str]) -> None:
    spellings = {spelling for value in values for spelling in (value, unquote(value))}
    _settings[:] = sorted({*filter(_is_distinctive, spellings), *_settings}, key=len, reverse=True)


def _is_distinctive(value: str) -> bool:
    """False for a short value, a plain word or a file's name, whose hiding would garble the reports."""
    is_plain = len(value) < _SHORTEST_SECRET or _PLAIN_WORD.fullmatch(value) or value[0] == "$"
    return not is_plain and not os.path.exists(value)  # noqa: PTH110


def redact(text: str) -> str:
    for secret in _settings:
        text = text.replace(secret, REDACTED)
    text = _PRIVATE_KEY.sub(REDACTED, text)
    for form in _FORMS:
        text = form.sub(rf"\1{REDACTED}", text)
    return text


def is_secret_name(key: object) -> bool:
    return isinstance(key, str) and bool(_SECRET_NAME.search(key))


def secrets_in(json_text: str) -> list[str]:
    """The values of secret fields, so that they can be recognised where they stand without a name."""
    values = [found[2] for found in _QUOTED_FIELD.finditer(json_text) if not found[2].startswith("-----")]
    for key in _PRIVATE_KEY.finditer(json_text):
        values += _KEY_BODY.findall(key[0].replace("\\n", "\n"))
    return [value for value in values if len(value) >= _SHORTEST_SECRET]


class StreamRedactor:
    """Redacts a stream by whole lines, however it was cut into writes."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""
        self._is_in_key = False
        self._known: list[str] = []

    def learn(self, secrets: Iterable[str]) -> None:
        """Also hide these values wherever they stand. Only the latest are kept."""
        self._known = [*self._known, *secrets][-200:]

    def feed(self, chunk: bytes) -> str:
        """The lines that this chunk completes."""
        text = self._unfinished + self._decoder.decode(chunk)
        cut = text.rfind("\n") + 1
        if len(text) - cut > _LONGEST_LINE:
            cut = len(text)
        self._unfinished = text[cut:]
        redacted, self._is_in_key = self._redact(text[:cut])
        return redacted

    def unfinished(self) -> str:
        """The last line so far, which has no end yet."""
        return self._redact(self._unfinished)[0]

    def _redact(self, text: str) -> tuple[str, bool]:
        is_in_key, lines = self._is_in_key, []
        for line in text.splitlines(keepends=True) if is_in_key or "PRIVATE KEY" in text else [text]:
            if _KEY_BEGINS.search(line):
                is_in_key = not _KEY_ENDS.search(line)
                lines.append(_PRIVATE_KEY.sub(REDACTED, line.rstrip("\n")) + "\n" * line.endswith("\n"))
            else:
                is_in_key = is_in_key and not _KEY_ENDS.search(line)
                lines.append(_KEY_BODY.sub(REDACTED, line) if is_in_key else line)
        text = "".join(lines)
        for secret in self._known:
            text = text.replace(secret, REDACTED)
        return redact(text), is_in_key
