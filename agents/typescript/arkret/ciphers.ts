// The encryption of Signals and of account data.
import { createCipheriv, createHash, hkdfSync, randomBytes } from "node:crypto";
import { type ActorId, base64url, bytes, canonical, type Sealed } from "./formats.ts";
import { type Aead, decrypt, encrypt } from "./rules/aead.ts";
import { parse } from "./rules/encoding.ts";
import { type Header, signalAead } from "./rules/signals.ts";

export const SIGNAL_SUITE = "MLS_128_DHKEMX25519_AES128GCM_SHA256_Ed25519";
const VALUE_HEADER = { schema: "ak.schema.account_data_encrypted_value.v1", version: "1.0" };

/** The sender's device id stands for the identity of its MLS leaf. */
type DeviceHeader = Header & { sender_device_id: string };

export const sealSignal = (root: string, header: DeviceHeader, plaintext: object) =>
  seal(signalAead(root, header.sender_device_id, header), plaintext);

export const openSignal = (root: string, envelope: DeviceHeader & { encrypted_payload: Sealed }) =>
  open(signalAead(root, envelope.sender_device_id, envelope), envelope.encrypted_payload.ciphertext);

/** The encryption of one account data key's values. One that was sealed for another key does not open. */
export class ValueCipher {
  readonly #aad: object;
  readonly #key: Uint8Array;

  constructor(secret: string, actor_id: ActorId, account_data_key: string) {
    this.#aad = { ...VALUE_HEADER, actor_id, account_data_key };
    const [salt, info] = [
      "arkret-account-data-value-hkdf-v1",
      canonical({ ...this.#aad, version: undefined }),
    ];
    this.#key = new Uint8Array(hkdfSync("sha256", bytes(secret, "base64url"), salt, info, 32));
  }

  seal(value: object) {
    const nonce = Uint8Array.from(randomBytes(24));
    return {
      ...VALUE_HEADER,
      aead_profile: "ak.aead.xchacha20_poly1305.v1",
      key_ref: `sha256:${createHash("sha256").update(this.#key).digest("hex")}`,
      nonce: base64url(nonce),
      ciphertext: seal(this.#xchacha(nonce), value),
      aad: this.#aad,
    };
  }

  open({ nonce, ciphertext }: Sealed): object {
    return open(this.#xchacha(bytes(nonce, "base64url")), ciphertext);
  }

  /** OpenSSL lacks XChaCha20. Its subkey is the outer rows of a ChaCha20 block, less the block's input. */
  #xchacha(nonce: Uint8Array): Aead {
    const block = createCipheriv("chacha20", this.#key, nonce.slice(0, 16)).update(new Uint8Array(64));
    const input = Buffer.from([...bytes("expand 32-byte k"), ...nonce.slice(0, 16)]);
    const subkey = Buffer.alloc(32);
    for (let at = 0; at < 32; at += 4) {
      subkey.writeUInt32LE((block.readUInt32LE(at < 16 ? at : at + 32) - input.readUInt32LE(at)) >>> 0, at);
    }
    return {
      name: "chacha20-poly1305",
      key: Uint8Array.from(subkey),
      nonce: Uint8Array.of(0, 0, 0, 0, ...nonce.slice(16)),
      aad: canonical(this.#aad),
    };
  }
}

const seal = (aead: Aead, value: object) => encrypt(aead, canonical(value));

/** Empty if it does not open, or holds no object in canonical JSON. */
function open(aead: Aead, ciphertext: string): object {
  try {
    const text = decrypt(aead, ciphertext) ?? new Uint8Array();
    const value = parse(text);
    return value instanceof Object && canonical(value) === new TextDecoder().decode(text) ? value : {};
  } catch {
    return {};
  }
}
