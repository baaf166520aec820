// The functions that `readproof vectors` calls. Each maps plain JSON onto the SDK's own rules.
import { createPrivateKey } from "node:crypto";
import { decrypt, encrypt } from "./arkret/rules/aead.ts";
import { beats } from "./arkret/rules/cursor_merge.ts";
import { bytes, canonical, digest, EncodingError, parse } from "./arkret/rules/encoding.ts";
import { HlcOverflowError, nextHlc } from "./arkret/rules/hlc.ts";
import { eventId, notificationId } from "./arkret/rules/ids.ts";
import { isEntry, isKey, merge } from "./arkret/rules/inbox.ts";
import { isPayload, mayShow } from "./arkret/rules/policy.ts";
import { verifyEvent } from "./arkret/rules/proofs.ts";
import * as scoped from "./arkret/rules/scope_policy.ts";
import { Allocator, HighWater, Nonces } from "./arkret/rules/sequence.ts";
import * as signals from "./arkret/rules/signals.ts";
import * as sync from "./arkret/rules/sync.ts";
import { Unimplemented } from "./protocol.ts";

// biome-ignore lint/suspicious/noExplicitAny: docs/vectors.md gives each function's params.
type Json = any;

/** The result of `attempt`, or null if the SDK refuses in that way. */
function unless(refusal: new () => Error, attempt: () => unknown): unknown {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof refusal) return null;
    throw error;
  }
}

const position = ({ cursor, stream_ref, stream_position }: Json) => ({
  stream: canonical(stream_ref),
  stream_position: BigInt(stream_position),
  hlc: cursor.position.hlc,
  device_id: cursor.device_id,
});

const SHAPES: Json = {
  payload: isPayload,
  scope_ref: scoped.isScopeRef,
  selector: scoped.isSelector,
  row: scoped.isRow,
};

function updatePolicy({ scope_ref, viewer, target_author, writes }: Json): boolean[] {
  let rows: scoped.Row[] = [];
  const shown = new Map<string, object>();
  const isAllowed = (author: object) => mayShow(scoped.current(rows, scope_ref, "present"), viewer, author);
  return writes.map(({ revision, payload, new_receipt }: Json) => {
    rows = scoped.written(rows, scope_ref, revision, payload);
    scoped.withdraw(shown, isAllowed);
    if (new_receipt && isAllowed(target_author)) shown.set("reader", target_author);
    return shown.size > 0;
  });
}

function allocate({ first, block_size, steps }: Json): string[] {
  const stored = new Map<string, bigint>();
  const start = () => new Allocator(stored, BigInt(first), BigInt(block_size));
  let allocator = start();
  return steps.flatMap((step: Json) => {
    if (step.do === "send") return [String(allocator.take(step.scope))];
    allocator = start();
    return [];
  });
}

function receive({ arrivals }: Json) {
  const seen = new HighWater();
  const outcomes = arrivals.map((each: Json) =>
    seen.receive("", BigInt(each.payload_sequence), each.envelope_digest),
  );
  return { outcomes, high_water: String(seen.marks.get("")) };
}

function receiveNonces({ ciphertext_digests }: Json): string[] {
  const seen = new Nonces();
  return ciphertext_digests.map((each: string) => seen.receive("", each));
}

/** Node reads a bare Ed25519 seed only behind this PKCS #8 prefix. */
function signingKey(seed: string) {
  const key = Buffer.from([...bytes("302e020100300506032b657004220420", "hex"), ...bytes(seed, "base64url")]);
  return createPrivateKey({ key, format: "der", type: "pkcs8" });
}

function openSignal({ root, sender_domain, envelope, public_key }: Json): string | null {
  const aead = signals.signalAead(root, sender_domain, envelope);
  const plaintext = decrypt(aead, envelope.encrypted_payload.ciphertext);
  return plaintext && signals.verifySignal(envelope, public_key) ? Buffer.from(plaintext).toString() : null;
}

const FUNCTIONS: Record<string, ((params: Json) => unknown) | undefined> = {
  "json.canonical": ({ value }) => canonical(value),
  "json.digest": ({ prefix, value }) => digest(prefix + canonical(value)),
  "json.accepts": ({ hex }) => unless(EncodingError, () => [parse(bytes(hex, "hex"))]) !== null,
  "hlc.sort": ({ values }) => values.sort(),
  "hlc.next": ({ last, now }) => unless(HlcOverflowError, () => nextHlc(last, now)),
  "event.id": ({ event }) => eventId(event),
  "event.verify": ({ event, public_key }) => verifyEvent(event, public_key),
  "notification.id": notificationId,
  "cursor.merge": ({ arrivals }) =>
    arrivals.reduce((last: Json, next: Json) => (beats(position(next), position(last)) ? next : last)).cursor,
  "policy.valid": ({ shape, value }) => SHAPES[shape](value),
  "policy.decide": scoped.decide,
  "policy.update": updatePolicy,
  "sequence.allocate": allocate,
  "sequence.receive": receive,
  "inbox.key": ({ key }) => isKey(key),
  "inbox.valid": ({ key, value }) => isEntry(key, value),
  "inbox.merge": ({ key, arrivals }) => merge(key, ...arrivals),
  "receipt.plaintext": ({ receipt }) => canonical({ kind: "ak.receipt.read", ...receipt }),
  "signal.aad": ({ header }) => signals.signalAad(header),
  "signal.key": ({ root, sender_domain }) =>
    Buffer.from(signals.senderKey(root, sender_domain)).toString("hex"),
  "signal.nonce": ({ counter }) => signals.signalNonce(BigInt(counter)),
  "signal.seal": ({ root, sender_domain, header, plaintext }) =>
    encrypt(signals.signalAead(root, sender_domain, header), plaintext),
  "signal.proof": ({ envelope, signing_key, verification_method }) =>
    signals.signalProof(envelope, signingKey(signing_key), verification_method),
  "signal.open": openSignal,
  "nonce.receive": receiveNonces,
  "sync.continuous": ({ commits }) => sync.isContinuous(commits),
  "sync.resumes": ({ server_outcome }) => !sync.LOST_CURSOR.includes(server_outcome),
  "sync.merge": ({ arrivals }) => Math.max(...arrivals.map((each: Json) => each.stream_position)),
  "private.takes": ({ event_kind }) => sync.PRIVATE_KINDS.includes(event_kind),
  "account_data.valid": ({ payload }) => sync.isAccountDataWrite(payload),
};

export function compute(name: string, params: unknown): unknown {
  const call = FUNCTIONS[name];
  if (!call) throw new Unimplemented(name);
  return call(params);
}
