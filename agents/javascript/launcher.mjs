// Runs agent.js in headless Chromium, and carries the control protocol between stdio and the page.
import { spawn, spawnSync } from "node:child_process";
import { createHash, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const IS_WINDOWS = process.platform === "win32";
const WINDOWS_BROWSERS = [
  `${process.env.ProgramFiles}/Google/Chrome/Application/chrome.exe`,
  `${process.env["ProgramFiles(x86)"]}/Microsoft/Edge/Application/msedge.exe`,
];
const CHROMIUM =
  process.env.READPROOF_CHROMIUM || (IS_WINDOWS && WINDOWS_BROWSERS.find(existsSync)) || "chromium";
const PAGE = '<!doctype html><script type="module" src="agent.js" onerror="unloadable(\'\')"></script>';

// On Windows, `chrome --version` opens a window and never returns. There the headless browser is asked, below.
const wantsVersion = process.argv[2] === "--version";
if (wantsVersion && !IS_WINDOWS) {
  process.exit(spawnSync(CHROMIUM, ["--version"], { stdio: ["ignore", "inherit", "ignore"] }).status ?? 1);
}

// Each reply names the files served since the last one, so that `--resume` notices an edit to one.
const newlyLoaded = [];
function withLoaded(line) {
  if (!newlyLoaded.length || !line.startsWith('{"id"')) return line;
  return `${line.slice(0, -1)},"loaded":${JSON.stringify(newlyLoaded.splice(0))}}`;
}

// Modules need an origin, and WebCrypto a secure one, which loopback is.
const server = createServer(async (request, response) => {
  const { pathname } = new URL(request.url, "http://page");
  if (pathname === "/") return response.writeHead(200, { "Content-Type": "text/html" }).end(PAGE);
  const file = new URL(`.${pathname}`, import.meta.url);
  const module = await readFile(file).catch(() => null);
  if (module) newlyLoaded.push(fileURLToPath(file));
  if (!module && pathname !== "/favicon.ico") console.error(`the page cannot load ${pathname}: no such file`);
  response.writeHead(module ? 200 : 404, { "Content-Type": "text/javascript" }).end(module);
});
await once(server.listen(0, "127.0.0.1"), "listening");

/** In a container the gateways have TLS. Chromium takes no CA file, only the hash of its key. */
function trustFlags(caFile) {
  if (!caFile) return [];
  const key = new X509Certificate(readFileSync(caFile)).publicKey.export({ type: "spki", format: "der" });
  return [`--ignore-certificate-errors-spki-list=${createHash("sha256").update(key).digest("base64")}`];
}

const profile = mkdtempSync(join(tmpdir(), "readproof-chromium-"));
const browser = spawn(
  CHROMIUM,
  [
    "--headless",
    "--remote-debugging-pipe",
    `--user-data-dir=${profile}`,
    "--no-sandbox", // The sandbox works neither as root nor in a container, and the page is the agent's own.
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-background-timer-throttling",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *.test",
    ...trustFlags(process.env.READPROOF_CA_FILE),
  ],
  { stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"], env: { ...process.env, HOME: profile } },
);
// Chromium complains at length about a desktop's missing services, which would bury the page's own errors.
createInterface({ input: browser.stderr }).on("line", (line) => {
  if (line && !wantsVersion && !/dbus|:(gpu|gcm|viz)[\w/]*\.cc|google_apis/i.test(line)) console.error(line);
});

let isLoaded = false;
let hasFailed = false;
function giveUp() {
  console.error("the page failed to load");
  hasFailed = true;
  command("Browser.close");
}

function leave(code) {
  rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  process.exit(hasFailed ? 1 : (code ?? 1));
}
browser.on("exit", leave).on("error", (error) => {
  console.error(error.message);
  leave(1);
});

// The DevTools protocol: JSON messages, each ended by a zero byte.
const answers = new Map();
let lastId = 0;
function command(method, params, sessionId) {
  browser.stdio[3].write(`${JSON.stringify({ id: ++lastId, method, params, sessionId })}\0`);
  return new Promise((resolve) => answers.set(lastId, resolve));
}

let page;
function relayRequests() {
  isLoaded = true;
  createInterface({ input: process.stdin })
    .on("line", (line) =>
      command("Runtime.evaluate", { expression: `receive(${JSON.stringify(line)})` }, page),
    )
    .on("close", () => command("Browser.close"));
}

function hear({ id, result, method, params }) {
  answers.get(id)?.(result);
  answers.delete(id);
  if (method === "Runtime.bindingCalled" && params.name === "ready") relayRequests();
  if (method === "Runtime.bindingCalled" && params.name === "send")
    process.stdout.write(`${withLoaded(params.payload)}\n`);
  if (method === "Runtime.consoleAPICalled")
    console.error(...params.args.map((it) => it.value ?? it.description));
  if (method === "Runtime.bindingCalled" && params.name === "unloadable") giveUp();
  if (method === "Runtime.exceptionThrown") {
    const { exception, text, url, lineNumber } = params.exceptionDetails;
    console.error(`${exception?.description ?? text}${url ? ` (${url}:${lineNumber + 1})` : ""}`);
    if (!isLoaded) giveUp();
  }
  if (method === "Inspector.targetCrashed") browser.kill();
}

let unfinished = "";
browser.stdio[4].setEncoding("utf8").on("data", (text) => {
  const messages = (unfinished + text).split("\0");
  unfinished = messages.pop();
  for (const message of messages) hear(JSON.parse(message));
});

if (wantsVersion) {
  console.log((await command("Browser.getVersion")).product);
  command("Browser.close");
  await once(browser, "exit");
}

const { targetId } = await command("Target.createTarget", { url: "about:blank" });
({ sessionId: page } = await command("Target.attachToTarget", { targetId, flatten: true }));
await command("Runtime.enable", {}, page);
for (const name of ["ready", "send", "unloadable"]) await command("Runtime.addBinding", { name }, page);
await command("Page.navigate", { url: `http://127.0.0.1:${server.address().port}/` }, page);
