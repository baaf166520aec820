// A whole agent for `readproof vectors` alone. It needs no client, and answers one request at a time.
import { createInterface } from "node:readline";
import { kindOf } from "./protocol.ts";

// Whatever the SDK prints must go to stderr.
const control = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);
const { compute } = await import("./arkret_functions.ts");

const hello = {
  protocol: 1,
  sdk: { name: "readproof-sample-typescript", version: "1" },
  profiles: ["arkret"],
  integers: "safe-number",
  ordered_events: true,
  features: ["vectors", "scope_policy"],
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, op, function: name, params } = JSON.parse(line);
  try {
    const result = op === "hello" ? hello : await compute(name, params);
    control(`${JSON.stringify({ id, result: result ?? null })}\n`);
  } catch (error) {
    control(`${JSON.stringify({ id, error: { kind: kindOf(error), message: String(error) } })}\n`);
  }
}
