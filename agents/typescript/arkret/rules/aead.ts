// Authenticated encryption, with the tag behind the ciphertext and both in base64url.
import { type CipherGCMTypes, createCipheriv, createDecipheriv } from "node:crypto";
import { base64url, bytes } from "./encoding.ts";

const TAG_BYTES = 16;

export interface Aead {
  name: string;
  key: Uint8Array;
  nonce: Uint8Array;
  aad: string;
}

export function encrypt({ name, key, nonce, aad }: Aead, plaintext: string): string {
  const cipher = createCipheriv(name as CipherGCMTypes, key, nonce, { authTagLength: TAG_BYTES });
  cipher.setAAD(bytes(aad));
  return base64url([...cipher.update(bytes(plaintext)), ...cipher.final(), ...cipher.getAuthTag()]);
}

/** Undefined if it does not open. */
export function decrypt({ name, key, nonce, aad }: Aead, ciphertext: string): Uint8Array | undefined {
  const sealed = bytes(ciphertext, "base64url");
  try {
    const cipher = createDecipheriv(name as CipherGCMTypes, key, nonce, { authTagLength: TAG_BYTES });
    cipher.setAAD(bytes(aad)).setAuthTag(sealed.slice(-TAG_BYTES));
    return Uint8Array.from([...cipher.update(sealed.slice(0, -TAG_BYTES)), ...cipher.final()]);
  } catch {
    return undefined;
  }
}
