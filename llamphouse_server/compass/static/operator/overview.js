import { withQuery } from "../shell/api.js";
import { fill, h } from "../shell/dom.js";
import { count, duration, plural } from "../shell/format.js";
import { card, heading, notice, table } from "../shell/ui.js";
import { chart } from "./charts.js";
import { ask, choice, everyOf, filters, live, shortId, tokens } from "./parts.js";

const SPANS = [["1h", "Last hour"], ["24h", "Last 24 hours"], ["7d", "Last 7 days"], ["30d", "Last 30 days"]];

export async function overview({ query, signal }) {
  const pickers = h(".row");
  let offered;
  const draw = (data) => {
    const [agents, models] = [Object.keys(data.agents), Object.keys(data.models)];
    if (offered !== (offered = JSON.stringify([agents, models]))) {
      fill(pickers, choice("agent", "Agent", everyOf("All agents", agents), query.agent ?? ""), choice("model", "Model", everyOf("All models", models), query.model ?? ""));
    }
    return [
      data.counted_to && notice(`Counting older runs. The charts reach ${new Date(data.counted_to * 1000).toLocaleString()} so far.`, "busy"),
      present(data),
      h(".halves", charts(data)),
      breakdown("Agents", data.agents, (agent) => withQuery("runs", { agent })),
      models.length > 0 && breakdown("Models", data.models, (model) => withQuery("./", { ...query, model })),
    ];
  };
  const region = await live(signal, () => ask("overview", query, signal), draw, (data) => (data.counted_to ? 50 : 3000));
  const actions = filters(query, region.refresh, pickers, choice("span", "Period", SPANS, query.span ?? "24h"));
  return [heading("Overview", { actions }), region];
}

function present({ queue, approvals, workers }) {
  const tile = (label, number, href, remark, calls) =>
    h(href ? "a.card.tile" : ".card.tile", { href, class: calls ? "calls" : null }, h("span.label", label), h("span.figure", count(number)), h("small.muted", remark));
  const worker = ({ id, own, local, running }) => `${own ? "This server" : `${local ? "App" : "Server"} ${shortId(id)}`}: ${plural(running, "run")}`;
  return h(
    ".tiles",
    tile("Running", queue.running, "runs?status=running", queue.interrupted ? `${count(queue.interrupted)} more wait for their app` : "at work now"),
    tile("Queued", queue.queued, "runs?status=queued", "for a turn or a worker"),
    tile("Waiting", queue.waiting, approvals ? "approvals" : "runs?status=waiting", `${plural(approvals, "approval")} to decide`, approvals),
    tile("Workers", workers.length, null, workers.length ? workers.map((each) => h("div", worker(each))) : "none is at work"),
  );
}

function charts({ series: points, step, total }) {
  const of = (title, headline, format, series, asLines) => chart({ title, headline, points, step, series, format, asLines });
  const aside = (text) => h("small.muted", text);
  const share = total.errors ? aside(`${+((100 * total.errors) / total.runs).toPrecision(2)}% of runs`) : null;
  return [
    of("Runs", count(total.runs), count, [{ key: "runs", name: "Runs", color: "first" }]),
    of("Errors", [count(total.errors), share], count, [{ key: "errors", name: "Errors", color: "failing" }]),
    of("Latency", duration(total.p50), duration, [{ key: "p50", name: "Median", color: "first" }, { key: "p95", name: "p95", color: "second" }], true),
    of("Tokens", tokens(total), count, [{ key: "input", name: "Input", color: "first" }, { key: "output", name: "Output", color: "second" }]),
  ];
}

function breakdown(title, sums, link) {
  const rows = Object.entries(sums).map(([name, each]) => ({ name, ...each })).sort((a, b) => b.runs - a.runs);
  const columns = [
    ["Name", ({ name }) => h("a", { href: link(name) }, name), "named"],
    ["Runs", ({ runs }) => count(runs), "number"],
    ["Errors", ({ errors }) => count(errors), "number"],
    ["Median", ({ p50 }) => duration(p50), "number wide"],
    ["p95", ({ p95 }) => duration(p95), "number wide"],
    ["Tokens", tokens, "number"],
  ];
  return card(title, table(title, columns, rows));
}
