// As much DER as a login needs. WebCrypto reads neither certificates nor DER signatures.

export const fromBase64 = (text) => Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0));

/** The elements that follow each other in `bytes`, each as {tag, content, whole}. */
export function elements(bytes) {
  const found = [];
  for (let at = 0; at < bytes.length; at += found.at(-1).whole.length) {
    const lengthBytes = bytes[at + 1] & 0x80 ? bytes[at + 1] & 0x7f : 0;
    const start = at + 2 + lengthBytes;
    const length = lengthBytes
      ? bytes.subarray(at + 2, start).reduce((sum, byte) => sum * 256 + byte)
      : bytes[at + 1];
    if (!(start + length <= bytes.length)) throw new Error("the DER is cut short");
    const whole = bytes.subarray(at, start + length);
    found.push({ tag: bytes[at], content: whole.subarray(start - at), whole });
  }
  return found;
}

export const children = (element) => elements(element.content);

/** WebCrypto gives r and s side by side, and AUN wants them as a DER sequence. */
export function signatureAsDer(signature) {
  const integers = [signature.slice(0, 32), signature.slice(32)].flatMap((padded) => {
    const digits = [...padded.slice(padded.findIndex((byte) => byte !== 0))];
    if (digits[0] >= 0x80) digits.unshift(0);
    return [0x02, digits.length, ...digits];
  });
  return [0x30, integers.length, ...integers];
}

/** The other way: r and s side by side, each of `size` bytes. */
export function signatureFromDer(der, size) {
  const padded = ({ content }) => [...new Uint8Array(size), ...content].slice(-size);
  return Uint8Array.from(children(elements(der)[0]).flatMap(padded));
}
