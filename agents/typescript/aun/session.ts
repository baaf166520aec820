// Opening an authenticated connection, and noticing when it has gone silent.
import { type AunError, type Connection, TOKEN_EXPIRED } from "./connection.ts";
import type { Tokens } from "./login.ts";

export interface Options {
  gateway: string;
  rootCaPem: string;
  slot: string;
  backgroundSync: boolean;
  shortLived: boolean;
  heartbeatMs: number;
  longestRetryMs: number;
}

const TOKEN_REFUSALS: unknown[] = [4001, -32001, TOKEN_EXPIRED];

/** How long a heartbeat or a reconnect may take before the socket counts as dead. */
export function answerMs({ heartbeatMs }: Options): number {
  return Math.max(heartbeatMs, 500);
}

/** A refused token is replaced by a refresh, and then by a login. Each try needs a new challenge. */
export async function openSession(
  dial: () => Connection,
  tokens: Tokens,
  options: Options,
  ms: number,
): Promise<Connection> {
  for (let refusals = 0; ; refusals++) {
    const connection = dial();
    try {
      await connection.within(ms, authenticate(connection, tokens, options));
      return connection;
    } catch (error) {
      connection.close();
      if (refusals === 2 || !tokens.access || !TOKEN_REFUSALS.includes((error as AunError).code)) throw error;
      tokens.discard({ withRefreshToken: refusals === 1 });
    }
  }
}

async function authenticate(connection: Connection, tokens: Tokens, options: Options): Promise<void> {
  const nonce = await connection.challenge;
  await tokens.renewIfDue(connection);
  await connection.call("auth.connect", {
    nonce,
    auth: { method: "kite_token", token: tokens.access },
    protocol: { min: "1.0", max: "1.0" },
    device: { id: tokens.identity.deviceId, type: "sdk" },
    client: { slot_id: options.slot },
    options: { kind: options.shortLived ? "short" : "long" },
    // A server admits to its groups only clients that declare group_e2ee.
    capabilities: { p2p_peer_pull_v1: true, group_e2ee: true },
  });
}

/** Any answer to a heartbeat will do, a refusal too. */
export async function keepAlive(connection: Connection, tokens: Tokens, options: Options): Promise<void> {
  while (await connection.pause(options.heartbeatMs)) {
    const heartbeat = connection.call("meta.ping", {}).then(() => tokens.renewIfDue(connection));
    await connection.within(answerMs(options), heartbeat).catch(() => {});
  }
}
