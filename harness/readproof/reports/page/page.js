// Draws the list of results.
const PAGE_SIZE = 25;
const WORST_FIRST = ["failed", "error", "warned", "known", "not_run", "unsupported", "passed"];
const results = JSON.parse(byId("data").textContent);
results.sort((one, other) => WORST_FIRST.indexOf(one.status) - WORST_FIRST.indexOf(other.status));
const [filters, list, more, count] = ["filters", "list", "more", "count"].map(byId);

/** Links to the viewer: the run alone, and beside each other run of its case. */
function traceLinks({ id, history }) {
  const caseOf = (name) => name.slice(0, name.lastIndexOf("["));
  const others = results.filter((it) => it.history && it.history !== history && caseOf(it.id) === caseOf(id));
  const address = `trace.html#run=${history}`;
  const beside = (it) => link(`${address}&beside=${it.history}`, `beside ${it.id.slice(caseOf(id).length)}`);
  return html("p", link(address, "Open the trace"), others.slice(0, PAGE_SIZE).map(beside));
}

function story(result) {
  return html(
    "div.story",
    html("p", [...result.covers, result.place, result.reused && "reused"].filter(Boolean).join(" · ")),
    result.history && traceLinks(result),
    result.lines &&
      html(
        "pre",
        result.lines.map(([text, tone]) => html(`div.${tone}`, text)),
      ),
  );
}

function row(result, index) {
  const status = html(`span.status.${result.status}`, result.status.replace("_", " "));
  const title = html("span.faint", " ", result.title);
  const details = html("details", html("summary", status, html("code", result.id), title));
  details.addEventListener("toggle", () => details.append(story(result)), { once: true });
  details.open = index === 0 && Boolean(result.lines);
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
