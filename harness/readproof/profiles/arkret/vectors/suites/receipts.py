"""readproof's own vectors for a sealed receipt, and upstream's for a nonce that comes twice."""

from collections.abc import Iterator

from readproof.catalogue.templates import Operators
from readproof.profiles.arkret.vectors.model import UNKNOWN_FORM, Call, Vector
from readproof.values import JsonObject


def sealed_receipt(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    """A vector for each stage, so that a failure names the stage and a lacking function hides no other."""
    envelope, plaintext = item["envelope"], item["plaintext"]
    unsigned = _without(envelope, "proof")
    payload, proof = envelope["encrypted_payload"], envelope["proof"]
    header = {**unsigned, "encrypted_payload": _without(payload, "ciphertext")}
    secret = {name: item[name] for name in ("root", "sender_domain")}
    signer = {"signing_key": item["signing_key"], "verification_method": proof["verification_method"]}
    sealing = {**secret, "header": header, "plaintext": plaintext}
    stages = {
        "aad": Call("signal.aad", {"header": header}, item["aad"], is_long=True),
        "key": Call("signal.key", secret, item["key"]),
        "nonce": Call("signal.nonce", {"counter": item["counter"]}, payload["nonce"]),
        "plaintext": Call("receipt.plaintext", {"receipt": item["receipt"]}, plaintext, is_long=True),
        "seal": Call("signal.seal", sealing, payload["ciphertext"], is_long=True),
        "proof": Call("signal.proof", {**signer, "envelope": unsigned}, Operators({"$exact": proof})),
    }
    yield from (Vector((call,), part=stage) for stage, call in stages.items())
    opening = {**secret, "public_key": item["public_key"]}
    refusals = (
        Call("signal.open", {**opening, "envelope": forged}, None, variant)
        for variant, forged in item.get("refused", {}).items()
    )
    yield Vector((Call("signal.open", {**opening, "envelope": envelope}, plaintext), *refusals), part="open")


def _without(value: JsonObject, name: str) -> JsonObject:
    return {key: each for key, each in value.items() if key != name}


def nonce_replay(item: JsonObject, _: JsonObject) -> Iterator[Vector]:
    """The fixture's prior binding becomes an earlier arrival."""
    prior, decision = item["prior_binding"], item["expected"]["decision"]
    arrivals = [*[(prior, "accept")] * bool(prior), (item["candidate_ciphertext_digest"], decision)]
    digests, decisions = map(list, zip(*arrivals, strict=True))
    if decision in ("accept", "fold", "reject"):
        yield Vector((Call("nonce.receive", {"ciphertext_digests": digests}, decisions),))
    else:
        yield Vector(skipped=UNKNOWN_FORM)
