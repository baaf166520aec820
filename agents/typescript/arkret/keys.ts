// This device's keys, and the public keys of the devices that it trusts.
import { createPrivateKey, type KeyObject } from "node:crypto";
import {
  type ActorId,
  type Event,
  isSame,
  type Proof,
  type ScopeRef,
  streamOf,
  timestamp,
} from "./formats.ts";
import { firstHlc, nextHlc } from "./rules/hlc.ts";
import { signEvent, verifyEvent } from "./rules/proofs.ts";
import { type Header, signalProof, verifySignal } from "./rules/signals.ts";

export interface TrustedDevice {
  actor_id: ActorId;
  verification_method: string;
  public_key: string;
}

export interface Credentials extends TrustedDevice {
  access_token: string;
  signing_key: string;
  account_data_secret: string;
  control_realm_id: string;
}

export interface ScopeKey {
  scope_ref: ScopeRef;
  epoch: string;
  group_state_ref: string;
  secret: string;
}

export class Keys {
  readonly deviceId: string;
  readonly credentials: Credentials;
  /** By stream. */
  readonly scopes = new Map<string, ScopeKey>();
  readonly #devices: TrustedDevice[];
  readonly #signingKey: KeyObject;
  #hlc: string;

  constructor(deviceId: string, credentials: Credentials, devices: TrustedDevice[]) {
    this.deviceId = deviceId;
    this.credentials = credentials;
    this.#devices = devices;
    this.#hlc = firstHlc(credentials.signing_key);
    const key = { kty: "OKP", crv: "Ed25519", d: credentials.signing_key, x: credentials.public_key };
    this.#signingKey = createPrivateKey({ key, format: "jwk" });
  }

  get actor(): ActorId {
    return this.credentials.actor_id;
  }

  install(key: ScopeKey): void {
    this.scopes.set(streamOf(key.scope_ref), key);
  }

  nextHlc(now: number): string {
    this.#hlc = nextHlc(this.#hlc, now);
    return this.#hlc;
  }

  signedEvent<Payload>(kind: string, realm_id: string, payload: Payload, now: number) {
    const scope_ref = { kind: "realm", realm_id };
    const event = { kind, realm_id, scope_ref, actor_id: this.actor, created_at: timestamp(now), payload };
    return signEvent(event, this.#signingKey, this.credentials.verification_method);
  }

  signedSignal(envelope: Header) {
    return {
      ...envelope,
      proof: signalProof(envelope, this.#signingKey, this.credentials.verification_method),
    };
  }

  isEventAuthentic(event: Event): boolean {
    const publicKey = this.#publicKey(event.producer_proof, event.actor_id);
    return publicKey !== undefined && verifyEvent(event, publicKey);
  }

  isSignalAuthentic(envelope: Header & { sender_actor_id: ActorId; proof: Proof }): boolean {
    const { proof } = envelope;
    const publicKey = this.#publicKey(proof, envelope.sender_actor_id);
    return (
      publicKey !== undefined &&
      proof.verification_method.endsWith(`#${envelope.sender_device_id}`) &&
      verifySignal(envelope, publicKey)
    );
  }

  /** Undefined unless the proof names one of that actor's own devices. */
  #publicKey(proof: Proof, actor: ActorId): string | undefined {
    const device = this.#devices.find((each) => each.verification_method === proof.verification_method);
    return device && isSame(device.actor_id, actor) ? device.public_key : undefined;
  }
}
