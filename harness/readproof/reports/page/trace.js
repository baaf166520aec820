// The viewer: steps, a timeline, and what was expected beside the chosen entry's payload.
const FORMAT = Number(document.documentElement.dataset.format);
const ROWS_AT_ONCE = 500;
const KINDS = { frame: "frames", log: "log" };
const form = byId("filters");
let [histories, rows, lines] = [[], [], []];
let [chosenStep, chosenRow] = [null, null];

const firstOf = (row) => row.entries.find(Boolean);
const query = () => form.query.value.toLowerCase();
const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));
const stepText = (entry) => entry.summary.replace(/^step \d+[,:] |[{}"]/g, "");
const button = (selector, onclick, ...children) =>
  Object.assign(html(`button.${selector}`, ...children), { onclick, type: "button" });

/** The text, with what is being searched for marked. */
function marked(text) {
  const pattern = new RegExp(`(${query().replace(/[^\w\s]/g, (it) => (it > "~" ? it : `\\${it}`))})`, "i");
  return query() ? text.split(pattern).map((part, at) => (at % 2 ? html("mark", part) : part)) : text;
}

function passesFilters(row) {
  const entry = firstOf(row);
  if (chosenStep !== null && !row.entries.some((it) => it?.step === chosenStep)) return false;
  if (entry.is === "step") return true;
  if (!form[KINDS[entry.is] ?? "application"].checked) return false;
  if (!query()) return true;
  const texts = (it) =>
    it ? [it.party, it.summary, it.note, ...payloadsOf(it).map(([, value]) => asText(value))] : [];
  row.text ??= row.entries.flatMap(texts).join("\n").toLowerCase();
  return row.text.includes(query());
}

function isUnfolded(row, hasEvidence) {
  if (row.isOpened || query() || chosenStep !== null || !form.folded.checked) return true;
  return (
    row.isFirstDifference ||
    row.matters ||
    row.entries.some((it) => it && (hasEvidence ? it.isEvidence : !it.isChatter))
  );
}

/** The timeline's lines: rows, and folds that each stand for a run of rows. */
function foldedLines() {
  const hasEvidence = histories.some((history) => history.evidence.length);
  const passing = rows.filter(passesFilters);
  const [found, seen] = [[], new Set()];
  let limit = ROWS_AT_ONCE;
  // A step's heading is shown if a row below it is.
  let heading = null;
  for (const row of passing) {
    if (firstOf(row).is === "step") heading = row;
    const isWanted =
      firstOf(row).is !== "step" ||
      row.isFirstDifference ||
      (!(hasEvidence && form.folded.checked) && !query());
    if (row.isOpened || (isWanted && isUnfolded(row, hasEvidence) && limit-- > 0)) seen.add(row).add(heading);
  }
  for (const row of passing) {
    if (seen.has(row) || (firstOf(row).is === "step" && chosenStep !== null)) found.push(row);
    else if (query() && firstOf(row).is === "step") continue;
    else if (found.at(-1)?.fold) found.at(-1).fold.push(row);
    else found.push({ fold: [row] });
  }
  return found;
}

function cell(entry) {
  if (!entry) return html("div.cell.absent");
  const held = entry.isWhileHeld ? ".held" : "";
  if (entry.is === "step")
    return html(`div.cell.step${held}`, html("b", `${entry.step}`), html("span.text", stepText(entry)));
  const colour = Object.keys(entry.history.devices).indexOf(entry.party);
  const kind = entry.is === "frame" ? { up: "wire →", down: "wire ←" }[entry.direction] : entry.is;
  const hasFailed =
    entry.is === "miss" ||
    entry.error ||
    entry.view?.error ||
    (entry.is === "log" && /\b(WARN|ERROR)/.test(entry.text));
  const [name, ...rest] = entry.summary.split(entry.is === "log" ? "\n" : "  ");
  return html(
    `div.cell.${entry.is}${entry.isEvidence ? ".evidence" : ""}${hasFailed ? ".wrong" : ""}${held}`,
    html("span.time", `${Math.round(entry.at * 1000)} ms`),
    html(`span.party.colour${colour < 0 ? "" : colour % 5}`, entry.party),
    html("span.kind", kind),
    entry.note && html("span.note", entry.note),
    html("span.text", marked(name), html("span.faint", " ", marked(rest.join(" ")))),
  );
}

function draw() {
  lines = foldedLines();
  const elements = lines.map((line, at) => {
    const content = line.fold ? html("span", `+${line.fold.length}`) : line.entries.map(cell);
    const mark = line.isFirstDifference && html("div.flag", "First difference: ", line.differences[0]);
    const element = html(
      `div.${line.fold ? "fold" : "row"}${line.differences?.length ? ".differs" : ""}`,
      mark,
      content,
    );
    if (line.fold?.[0].entries.every((it) => !it || it.isWhileHeld)) element.classList.add("held");
    if (line.fold) element.title = element.ariaLabel = `Unfold ${line.fold.length} more`;
    const onclick = () => (line.fold ? unfold(line) : choose(line));
    line.element = Object.assign(element, { id: `line${at}`, role: "option", onclick });
    return element;
  });
  byId("timeline").replaceChildren(...(elements.length ? elements : [html("p", "Nothing matches.")]));
  for (const each of byId("steps").children) each.ariaPressed = each.step === chosenStep;
  choose(
    lines.includes(chosenRow) ? chosenRow : lines.find((line) => line.entries && firstOf(line).is !== "step"),
  );
}

function unfold({ fold }) {
  for (const row of fold.slice(0, ROWS_AT_ONCE)) row.isOpened = true;
  chosenRow = fold[0];
  draw();
}

function choose(line) {
  if (chosenRow?.element) chosenRow.element.ariaSelected = false;
  chosenRow = line;
  const entries = line?.entries?.filter(Boolean) ?? [];
  const differences = line?.differences?.map((text) => html("p.partial", text)) ?? [];
  byId("payload").replaceChildren(...differences, ...entries.flatMap(payloadBlocks));
  if (!line) return;
  line.element.ariaSelected = true;
  byId("timeline").setAttribute("aria-activedescendant", line.element.id);
  line.element.scrollIntoView({ block: "nearest" });
}

function payloadBlocks(entry) {
  const side = histories[1] ? ` (${entry.history === histories[0] ? "left" : "right"})` : "";
  const blocks = payloadsOf(entry).flatMap(([title, value]) => {
    const text = asText(value);
    const block = html("pre", marked(text));
    const copy = async ({ target }) => {
      getSelection().selectAllChildren(block);
      await navigator.clipboard?.writeText(text);
      if (navigator.clipboard) target.textContent = "Copied";
    };
    const labels = Object.entries(entry.history.labels).filter(
      ([real, label]) => label && text.includes(real),
    );
    const legend = labels.map(([real, label]) => html("p.legend", `${label} is ${real}`));
    return [html("h2", title + side, button("copy", copy, "Copy")), block, ...legend];
  });
  return [html("p.title", `${entry.party ?? ""} ${entry.summary.split("  ")[0]}`), ...blocks];
}

function expectation({ result, cause, requirements, entries, left_out }) {
  const findings = [...result.findings, ...(cause ? [cause] : [])];
  const told = ({ step, device, evidence, level, mismatches }) => [
    html("h2", evidence.length ? "The model" : step ? `Step ${step}` : "Set-up", device && `, ${device}`),
    mismatches.map(({ path, problem, detail }) => {
      const parts = detail.split("; ").filter((part) => part && !part.endsWith("is checked in every case"));
      const list = html("ul", ...parts.map((part) => html("li", part)));
      return html(
        "div",
        html(level === "must" ? "p.failed" : "p.warned", path && `${path}: `, problem),
        list,
      );
    }),
  ];
  const rule = ([id, text], at) =>
    Object.assign(html("details", html("summary", id), html("p", text)), { open: at === 0 });
  const isTold = result.findings.some((it) => result.reason.includes(it.mismatches[0].problem));
  const lacksLog = result.findings.length && !entries.some((entry) => entry.fields?.debug);
  return html(
    "div",
    ...findings.flatMap(told),
    Object.entries(requirements).map(rule),
    !isTold && result.reason && [html("h2", result.status), html("p", result.reason)],
    result.hint && !cause && html("p", result.hint),
    left_out && html("p.warned", `${left_out} entries from the middle of this history were not saved.`),
    lacksLog && html("p", "Run it with --sdk-log to see the SDK's debug log among the frames."),
  );
}

function chooseStep(step) {
  chosenStep = step;
  draw();
}

function start() {
  rows = rowsOf(histories);
  document.title = `readproof: ${histories[0].result.id}`;
  document.body.classList.toggle("two", histories.length > 1);
  const sdksOf = (devices) =>
    [...new Set(Object.values(devices).map((it) => it.sdk))].filter(Boolean).join(", ");
  const heading = ({ result, devices }) =>
    html(
      "div",
      html(
        "h1",
        html(`span.pill.${result.status}`, result.status),
        result.id,
        html("span.place.faint", sdksOf(devices)),
      ),
      html("p", result.title, html("span.place", `${result.file}:${result.line}`)),
    );
  byId("runs").replaceChildren(...histories.map(heading));
  const findings = histories.flatMap((history) => history.result.findings);
  const steps = new Map(
    rows.map(firstOf).flatMap((it) => (it.is === "step" ? [[it.step, stepText(it)]] : [])),
  );
  const buttons = [[null, "All steps"], [0, "Set-up"], ...steps].map(([step, text]) => {
    const tone = findings.some((finding) => finding.step === step) ? "failed" : "plain";
    const each = button(tone, () => chooseStep(step), html("b", step && `${step}`), html("span", text));
    return Object.assign(each, { step, title: text });
  });
  byId("steps").replaceChildren(...buttons);
  const failing = histories.filter((history) => history.result.status !== "passed");
  const isAlike = histories[1] && !rows.some((row) => row.isFirstDifference);
  const told = (failing[0] ? failing : [histories[0]]).map(expectation);
  byId("expected").replaceChildren(html("p.passed", isAlike && "The two runs do not differ."), ...told);
  const evidence = rows.filter((row) => row.entries.some((it) => it?.isEvidence && it.is !== "log"));
  chosenRow =
    rows.find((row) => row.isFirstDifference) ??
    evidence.find((row) => firstOf(row).note) ??
    evidence.findLast((row) => firstOf(row).is !== "miss");
  chooseStep(null);
  chosenRow?.element.scrollIntoView({ block: "center" });
  byId("timeline").focus();
}

/** Shows a further history, beside the first if there is one. */
async function add(name, read) {
  try {
    histories = [...histories.slice(0, 1), readHistory(await read(), FORMAT)];
    start();
  } catch (error) {
    byId("problem").append(html("p.failed", `Cannot open ${name}: ${error.message}`));
  }
}

function move(by) {
  choose(lines[Math.max(0, Math.min(lines.length - 1, lines.indexOf(chosenRow) + by))]);
}

function moveStep(by) {
  const steps = [...byId("steps").children].map((each) => each.step);
  chooseStep(steps.at((steps.indexOf(chosenStep) + by) % steps.length));
}

const LIST_KEYS = {
  ArrowDown: () => move(1),
  ArrowUp: () => move(-1),
  PageDown: () => move(20),
  PageUp: () => move(-20),
  End: () => move(Infinity),
  Home: () => move(-Infinity),
  Enter: () => (chosenRow?.fold ? unfold(chosenRow) : byId("payload").focus()),
};
const KEYS = {
  "/": () => form.query.focus(),
  "]": () => moveStep(1),
  "[": () => moveStep(-1),
  f: () => form.folded.click(),
  c: () => byId("payload").querySelector("button")?.click(),
  Escape: () => {
    form.query.value = "";
    chooseStep(null);
    byId("timeline").focus();
  },
};

document.addEventListener("keydown", (event) => {
  const isTyping = event.target === form.query && event.key !== "Escape";
  const action = (event.target === byId("timeline") && LIST_KEYS[event.key]) || KEYS[event.key];
  if (!action || isTyping || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
});
form.addEventListener("input", () => {
  for (const row of rows) row.isOpened = false;
  draw();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  byId("timeline").focus();
});
byId("file").addEventListener("change", ({ target: { files } }) =>
  add(files[0].name, async () => (await files[0].text()).trim().split("\n").slice(1, -1).join("")),
);
addEventListener("hashchange", () => location.reload());

const address = new URLSearchParams(location.hash.slice(1));
for (const path of [address.get("run"), address.get("beside")].filter(Boolean))
  await add(path, () => loadScript(path));
if (!address.get("run"))
  byId("problem").append(html("p", "Choose a run in the report, or a file from traces/."));
