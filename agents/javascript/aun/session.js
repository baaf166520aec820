// Opening an authenticated connection, and noticing when it has gone silent.
import { dial, TOKEN_EXPIRED } from "./rpc.js";

const TOKEN_REFUSALS = [4001, -32001, TOKEN_EXPIRED];

/** How long a heartbeat or a reconnect may take before the socket counts as dead. */
export const answerMs = ({ heartbeatMs }) => Math.max(heartbeatMs, 500);

/** A refused token is replaced by a refresh, and then by a login. Each try needs a new challenge. */
export async function openSession(account, options, { signal, onEvent, ms }) {
  for (let refusals = 0; ; refusals++) {
    signal.throwIfAborted();
    const connection = dial(options.gateway, { signal, onEvent });
    try {
      await connection.within(ms, authenticate(connection, account, options));
      return connection;
    } catch (error) {
      connection.close();
      if (refusals === 2 || !account.tokens.access || !TOKEN_REFUSALS.includes(error.code)) throw error;
      account.tokens.discard({ withRefreshToken: refusals === 1 });
    }
  }
}

async function authenticate({ challenge, call }, { identity, tokens }, { slot, shortLived }) {
  const nonce = await challenge;
  await tokens.renewIfDue(call);
  await call("auth.connect", {
    nonce,
    auth: { method: "kite_token", token: tokens.access },
    protocol: { min: "1.0", max: "1.0" },
    device: { id: identity.deviceId, type: "browser" },
    client: { slot_id: slot },
    options: { kind: shortLived ? "short" : "long" },
    // A server admits to its groups only clients that declare group_e2ee.
    capabilities: { p2p_peer_pull_v1: true, group_e2ee: true },
  });
}

/** Any answer to a heartbeat will do, a refusal too. */
export async function keepAlive({ call, pause, within }, tokens, options) {
  while (await pause(options.heartbeatMs)) {
    const heartbeat = call("meta.ping", {}).then(() => tokens.renewIfDue(call));
    await within(answerMs(options), heartbeat).catch(() => {});
  }
}
