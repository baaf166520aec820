"""Telling which failures share a cause."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from readproof.engine.results import Finding, Mismatch, Result, Status
from readproof.values import printable

_ERROR_CHARACTERS = 200
_VARYING = re.compile(
    r"""  \b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b            # a UUID
        | \b(0x)?(?=[a-f]*\d)[0-9a-f]{8,}\b                        # an id, an address or a timestamp
        | \d{4}-\d\d-\d\d[T\ ][\d:.]+                              # a date and time
        | (?:(?<=\.\d:)|(?<=localhost:)|(?<=\.\d',\ ))\d{4,5}\b    # a port
        | \b\d+(\.\d+)?(?=\ ?m?s\b)                                # a duration
        | (?<=readproof-)\w{8}\b                                   # a temporary folder
    """,
    re.VERBOSE,
)
_SYMPTOM = re.compile(
    r"""  application\ got\ (none|one) | \bnever\b | did\ not | on\ the\ wire(,|$) | (?i:time[d\ ]*out)
        | \bitems?\b | the\ call\ succeeded | got\ (another\ value|"?\$|(\d\d?|true|false)\ \()
    """,
    re.VERBOSE,
)
"""Words that unrelated bugs share: something came or did not, a count is off, or it is another message."""


def wording(mismatch: Mismatch) -> str:
    """A mismatch as the terminal shows it, which is where people copy it from."""
    return printable(mismatch.text).strip()


def is_failed_call(text: str) -> bool:
    """Whether the mismatch is of a failed call. It reads the same for every error, which is in its detail."""
    return text.endswith("the call failed")


def steady(text: str) -> str:
    """The text with * for the parts that differ from run to run."""
    return _VARYING.sub("*", printable(text).strip())


def error_of(mismatch: Mismatch) -> str:
    """The SDK's error in a steady form. Empty unless a call failed."""
    if not is_failed_call(mismatch.text):
        return ""
    error = steady(mismatch.detail)
    return error if len(error) <= _ERROR_CHARACTERS else f"{error[:_ERROR_CHARACTERS]}*"


def ending_finding(result: Result) -> Finding | None:
    return next((finding for finding in result.findings if finding.level == "must"), None)


def is_noteworthy(result: Result) -> bool:
    return result.status.fails_the_run or result.status is Status.WARNED


@dataclass
class Cause:
    results: list[Result]

    @property
    def first(self) -> Result:
        return self.results[0]

    @property
    def headline(self) -> str:
        error = next((error_of(each) for found in self.first.findings for each in found.mismatches), "")
        return ": ".join(filter(None, [self.first.blamed, self.first.reason, error]))


class Causes:
    """Groups results as they arrive."""

    def __init__(self, results: Iterable[Result] = ()) -> None:
        self.all: list[Cause] = []
        self._by_sign: dict[Hashable, Cause] = {}
        self.by_result: dict[str, Cause] = {}
        for result in filter(is_noteworthy, results):
            self.add(result)

    def add(self, result: Result) -> Cause:
        signs = [(result.status, result.blamed, sign) for sign in _signs(result)]
        cause = next((self._by_sign[sign] for sign in signs if sign in self._by_sign), None)
        if cause is None:
            self.all.append(cause := Cause([]))
        cause.results.append(result)
        for sign in signs:
            self._by_sign.setdefault(sign, cause)
        self.by_result[result.id] = cause
        return cause


def _signs(result: Result) -> list[Hashable]:
    """The marks of a result's cause. Two results of one agent share a cause if they share any."""
    if result.cause:
        return [result.cause]
    finding = result.worst_finding
    if finding is None or result.status is Status.ERROR:
        return [re.sub(r"^step \d+: ", "", result.reason)]
    if (error := error_of(finding.mismatches[0])) and not _SYMPTOM.search(error):
        return [error]
    # The rows of a table share their steps. Vectors share only the function that they call.
    origin = finding.subject.partition(" ")[0] if result.is_vector else result.case.partition(".")[0]
    same_place = (origin, finding.step, *(each.path for each in finding.mismatches))
    texts = [each.text for each in finding.mismatches]
    return (
        [same_place] if error or all(map(_SYMPTOM.search, texts)) else [same_place, (finding.subject, *texts)]
    )
