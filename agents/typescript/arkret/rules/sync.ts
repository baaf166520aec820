// Following the account stream, and writing account data.

/** After these, the client drops its cursor and asks for a baseline. After any other outcome it resumes. */
export const LOST_CURSOR = ["cursor_expired", "cursor_integrity_invalid", "cursor_unrecognized"];

/** All that the actor-private submit takes. Read cursors and account data have operations of their own. */
export const PRIVATE_KINDS = [
  "ak.device.push_route",
  "ak.agent.action_request",
  "ak.agent.action_reject",
  "ak.agent.draft.propose",
];

interface Link {
  commit_id: string;
  previous_commit_ref: string | null;
  stream_position: number;
}

export const isContinuous = (commits: Link[]) =>
  commits
    .slice(1)
    .every(
      (later, at) =>
        later.stream_position === commits[at].stream_position + 1 &&
        later.previous_commit_ref === commits[at].commit_id,
    );

/** Every write is a compare-and-set, so it names the revision that it replaces. */
export const isAccountDataWrite = ({ key, expected_server_revision: revision }: Record<string, unknown>) =>
  typeof key === "string" && Number.isSafeInteger(revision) && Number(revision) >= 0;
