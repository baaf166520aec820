// Draws the list of results. Text from cases and agents only ever becomes a text node.
const PAGE_SIZE = 25;
const WORST_FIRST = ["failed", "error", "warned", "known", "not_run", "unsupported", "passed"];
const results = JSON.parse(document.getElementById("data").textContent);
results.sort((one, other) => WORST_FIRST.indexOf(one.status) - WORST_FIRST.indexOf(other.status));
const [filters, list, more, count] = ["filters", "list", "more", "count"].map((id) =>
  document.getElementById(id),
);

function html(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** A frame on the link runs between the two domains; any other between a device and its domain. */
function ends({ party, server, direction }) {
  const pair = party === "link" ? ["one.test", "two.test"] : [party || "client", server];
  return direction === "up" ? pair : pair.reverse();
}

function sequenceDiagram(trace, failingStep) {
  const afterSetUp = trace.filter((line) => line.step > 0);
  const frames = afterSetUp.length > 0 ? afterSetUp : trace;
  const servers = new Set(frames.flatMap((line) => (line.party === "link" ? ends(line) : line.server)));
  const devices = new Set(frames.flatMap(ends).filter((name) => !servers.has(name)));
  const lanes = [...devices, ...[...servers].sort()];
  const x = (name) => 110 + lanes.indexOf(name) * 110;
  const [labels, height] = [x(lanes.at(-1)) + 40, 60 + frames.length * 20];
  const diagram = svg("svg", { width: labels + 640, height, role: "img", "aria-label": "Sequence diagram" });
  for (const name of lanes) {
    diagram.append(
      ...[18, height - 8].map((y) =>
        svg("text", { x: x(name), y, "text-anchor": "middle", "font-weight": "bold" }, name),
      ),
      svg("line", { class: "lifeline", x1: x(name), x2: x(name), y1: 26, y2: height - 24 }),
    );
  }
  frames.forEach((line, index) => {
    const [from, to] = ends(line).map(x);
    const [y, barb] = [44 + index * 20, to - Math.sign(to - from) * 8];
    const isNewStep = line.step !== frames[index - 1]?.step;
    const tone = line.step === failingStep ? "failed" : line.note ? "warned" : "";
    diagram.append(
      svg(
        "g",
        { class: tone },
        svg("title", {}, `+${line.at_ms} ms ${line.text}`),
        svg("text", { x: 8, y: y + 4 }, isNewStep ? `step ${line.step}` : ""),
        svg("line", { x1: from, x2: barb, y1: y, y2: y, "stroke-dasharray": line.note ? "4 3" : "none" }),
        svg("path", { d: `M${to} ${y} L${barb} ${y - 4} L${barb} ${y + 4}` }),
        svg("text", { x: labels, y: y + 4 }, line.summary + (line.note ? `  (${line.note})` : "")),
      ),
    );
  });
  return html("div", "diagram", diagram);
}

function story(result) {
  const { findings = [], trace = [], stderr = [] } = result;
  const parts = [
    html("p", "", [...result.covers, result.place, result.reused && "reused"].filter(Boolean).join(" · ")),
  ];
  for (const { where, mismatches } of findings) {
    for (const [text, detail] of mismatches) {
      parts.push(html("pre", "", html("span", "failed", `${where}: ${text}`), detail && `\n  ${detail}`));
    }
  }
  if (result.reason && !findings.some(({ where }) => result.reason.startsWith(where))) {
    parts.push(html("div", "", result.reason));
  }
  if (result.hint) parts.push(html("p", "", result.hint));
  if (trace.length > 0) parts.push(sequenceDiagram(trace, findings.at(-1)?.step));
  if (stderr.length > 0) {
    parts.push(
      html("details", "", html("summary", "", "The agent's stderr"), html("pre", "", stderr.join("\n"))),
    );
  }
  if (result.rerun) parts.push(html("pre", "faint", result.rerun));
  return html("div", "story", ...parts);
}

function row(result, index) {
  const status = html("span", `status ${result.status}`, result.status.replace("_", " "));
  const summary = html(
    "summary",
    "",
    status,
    html("code", "", result.id),
    " ",
    html("span", "faint", result.title),
  );
  const details = html("details", "", summary);
  const unfold = () => {
    details.append(story(result));
    // A run goes wrong at the end of its trace.
    const diagram = details.querySelector(".diagram");
    diagram?.scrollTo(0, diagram.scrollHeight);
  };
  details.addEventListener("toggle", unfold, { once: true });
  details.open = index === 0 && Boolean(result.reason);
  return details;
}

function show(limit = PAGE_SIZE) {
  const { query, status, phase, agent } = Object.fromEntries(new FormData(filters));
  const words = query.toLowerCase().split(/\s+/);
  const matching = results.filter((result) => {
    const text = `${result.id} ${result.title} ${result.covers}`.toLowerCase();
    return (
      ["", result.status].includes(status) &&
      ["", result.phase].includes(phase) &&
      ["", ...result.lineup].includes(agent) &&
      words.every((word) => text.includes(word))
    );
  });
  list.replaceChildren(...matching.slice(0, limit).map(row));
  count.textContent = `${matching.length} of ${results.length}`;
  more.hidden = matching.length <= limit;
  more.onclick = () => show(limit * 4);
}

for (const [name, field] of Object.entries({ status: "status", phase: "phase", agent: "lineup" })) {
  for (const value of new Set(results.flatMap((result) => result[field])))
    filters[name].add(new Option(value));
}
filters.addEventListener("input", () => show());
filters.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", ({ target }) => {
  if (!target.dataset.query) return;
  filters.reset();
  filters.query.value = target.dataset.query;
  show();
  filters.scrollIntoView();
});
show();
