// Reading saved histories, and lining up two of them.

/** Keeps numbers as they were written, so that 2^53+1 and 1.0 are shown exactly. */
export function parseExactly(text) {
  return JSON.parse(text, function (key, value, { source } = {}) {
    const isOurTime = key === "at" && this.is;
    return typeof value === "number" && source && source !== String(value) && !isOurTime
      ? JSON.rawJSON(source)
      : value;
  });
}

export function readHistory(text, newestFormat) {
  const history = parseExactly(text);
  if (history.format > newestFormat)
    throw new Error(`its format ${history.format} is newer than this viewer reads; upgrade readproof`);
  if (!history.entries || !history.result) throw new Error("it is no saved history");
  const calls = new Map();
  let heldUntil = -1;
  const evidence = new Set(history.evidence);
  for (const entry of history.entries) {
    Object.assign(entry, { index: entry.index ?? 0, step: entry.step ?? 0, at: entry.at ?? 0, history });
    if (entry.is === "call") calls.set(entry.index, entry);
    const call = entry.is === "return" ? calls.get(entry.call) : entry;
    entry.party ??= entry.finding?.device ?? entry.agent;
    entry.name ??= call?.subject;
    if (entry.note === "held") heldUntil = Math.max(heldUntil, entry.arrived ?? Infinity);
    entry.isWhileHeld = entry.index <= heldUntil;
    entry.isEvidence = evidence.has(entry.index);
    entry.isChatter =
      (!entry.step && entry.is !== "miss") ||
      ["log", "identity", "settled"].includes(entry.is) ||
      (entry.is === "return" && entry.result === undefined && !entry.error);
  }
  return history;
}

/** A page from disk can load only scripts. It loads none that is not a history beside it. */
export function loadScript(path) {
  const { promise, resolve, reject } = Promise.withResolvers();
  const url = new URL(path.split("/").map(encodeURIComponent).join("/"), location);
  if (url.host !== location.host || !/\/traces\/[\w.-]+\.js$/.test(url.pathname))
    throw new Error("it is no history in a report folder");
  globalThis.readproofHistory = resolve;
  const onerror = () => reject(new Error("it is missing or damaged; a later run may have replaced it"));
  document.head.append(
    Object.assign(document.createElement("script"), { src: url, onerror, onload: onerror }),
  );
  return promise;
}

/** The parts of an entry that can be opened, by their titles. */
export function payloadsOf(entry) {
  let body = entry.text;
  try {
    if (entry.is === "frame") body = parseExactly(entry.text);
  } catch {}
  const payloads = {
    Payload:
      entry.is === "step"
        ? entry.fields
        : body || (entry.error ?? entry.data ?? entry.fields ?? entry.params),
    Result: entry.result,
    Decrypted: entry.view?.plaintext,
    "Before the proxy rewrote it": entry.original,
    "Looked for": entry.wanted,
  };
  return Object.entries(payloads).filter(([, value]) => value !== undefined);
}

const VOLATILE_KEY = /(^|\.)id$|(_at|_ms|time|timestamp|nonce|signature)$/;
const KEY_OR_PROOF = /[\w+/=-]{40}/;
const RANDOM = /[0-9a-f]{8}[0-9a-f-]{4,}|^\d{10}(\d{3})?$|^\d{4}-\d\d-\d\dT.*/g;

/** An entry's fields by their paths, without what differs from run to run. */
function fieldsOf(entry) {
  const labels = Object.entries(entry.history.labels).sort(([one], [other]) => other.length - one.length);
  const fields = new Map([
    ["outcome", entry.error || entry.view?.error ? "an error" : "no error"],
    ["proxy", entry.note ?? "untouched"],
  ]);
  const steady = (text) => {
    const named = labels.reduce((part, [real, label]) => part.replaceAll(real, () => label), text);
    return KEY_OR_PROOF.test(named) ? "…" : named.replace(RANDOM, "…");
  };
  const add = (path, value) => {
    if (value?.constructor === Object || Array.isArray(value)) {
      if (Array.isArray(value)) fields.set(`${path} (length)`, String(value.length));
      for (const [key, item] of Object.entries(value)) add(`${path}${path && "."}${steady(key)}`, item);
    } else if (value !== undefined && !VOLATILE_KEY.test(path))
      fields.set(path, steady(JSON.stringify(value)));
  };
  add("", entry.is === "miss" ? entry.summary : (entry.view ?? entry.result ?? entry.data ?? entry.fields));
  return fields;
}

/** SDKs and releases differ in their extra fields, so one of those counts only if a finding names it. */
function differences([left, right]) {
  const either = left ?? right;
  if (either.is === "log") return [];
  if (!left || !right) return [`only the ${left ? "left" : "right"} run has this`];
  if (!either.step && either.is !== "miss" && !left.isEvidence && !right.isEvidence) return [];
  const [ours, theirs] = [left, right].map(fieldsOf);
  const findings = [left, right].flatMap(({ history }) => history.result.findings);
  const judged = findings.flatMap((it) => it.mismatches.map(({ path }) => path.replace(/\[(\d+)]/g, ".$1")));
  const counts = (path) =>
    (ours.has(path) && theirs.has(path)) || judged.some((it) => it && path.endsWith(it));
  const told = (fields, path) => fields.get(path) ?? "nothing";
  return [...new Set([...ours.keys(), ...theirs.keys()])]
    .filter((path) => ours.get(path) !== theirs.get(path) && counts(path))
    .map((path) => `${path || "value"}: ${told(ours, path)} on the left, ${told(theirs, path)} on the right`);
}

/** Pairs the nth entry of each kind and name with the other run's, since timing reorders them freely. */
export function rowsOf([left, right]) {
  if (!right) return left.entries.map((entry) => ({ entries: [entry], differences: [] }));
  const [ours, theirs] = [left, right].map(({ entries }, side) => {
    const counts = new Map();
    const keyed = entries.map((entry) => {
      const { is, party, kind, name, handler, step } = entry;
      const key = [
        is,
        party,
        kind,
        name,
        handler,
        is === "step" ? step : step > 0,
        is === "log" && side,
      ].join();
      counts.set(key, (counts.get(key) ?? 0) + 1);
      return [`${key} ${counts.get(key)}`, entry];
    });
    return new Map(keyed);
  });
  // An entry that only the right run has follows the one that came before it there.
  const followers = new Map([["", []]]);
  let [latest, place] = ["", -1];
  for (const [key, entry] of theirs) {
    if (!ours.has(key)) followers.get(latest).push([null, entry]);
    else if (ours.get(key).index > place) {
      [latest, place] = [key, ours.get(key).index];
      followers.set(key, []);
    }
  }
  const pairs = [...ours].flatMap(([key, entry]) => [
    [entry, theirs.get(key)],
    ...(followers.get(key) ?? []),
  ]);
  // A miss is the effect of a difference, so it goes to the end of its step.
  const [rows, misses] = [[], []];
  for (const entries of [...followers.get(""), ...pairs]) {
    const { is } = entries[0] ?? entries[1];
    if (is === "step") rows.push(...misses.splice(0));
    (is === "miss" ? misses : rows).push({ entries, differences: differences(entries) });
  }
  rows.push(...misses);
  // Logins and background calls differ between any two runs, so they count only if nothing else does.
  const names = new Set(
    [left, right].flatMap(({ entries }) => entries.map((it) => it.isEvidence && it.name)),
  );
  const matters = (entry) => entry && !entry.isChatter && (entry.is !== "frame" || names.has(entry.name));
  const differing = rows.filter((row) => row.differences.length);
  for (const row of differing) row.matters = row.entries.some(matters);
  const first = differing.find((row) => row.matters) ?? differing[0];
  if (first) first.isFirstDifference = true;
  return rows;
}
