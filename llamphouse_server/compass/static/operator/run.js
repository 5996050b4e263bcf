import { path, post, withQuery } from "../shell/api.js";
import { fill, h } from "../shell/dom.js";
import { count, sentence, when } from "../shell/format.js";
import { markdown } from "../shell/markdown.js";
import { Transcript } from "../shell/transcript.js";
import { badge, button, card, code, confirm, disclosure, empty, facts, heading, notice } from "../shell/ui.js";
import { toolList } from "./agents.js";
import { ask, decider, live, problem, runLink, shortId, status, threadLink, took } from "./parts.js";
import { graph, waterfall } from "./trace.js";
import { watch } from "./watching.js";

const usageOf = ({ usage }) => `${count(usage.input)} in, ${count(usage.output)} out${usage.cached ? `, ${count(usage.cached)} cached` : ""}`;
const filled = (object) => Object.keys(object).length > 0;

const summary = ({ family: [run], receipt, result }) =>
  facts([
    ["Status", status(run)],
    ["Agent", run.agent],
    ["Model", receipt.model],
    ["Took", took(run)],
    ["Tokens", usageOf(run)],
    ["Started", when(run.created_at)],
    ["Owner", run.owner],
    ["Thread", h("a", { href: threadLink(run.session, run.owner) }, run.thread ?? shortId(run.session))],
    ["Called by", run.parent && h("a", { href: runLink(run.parent, run.owner) }, shortId(run.parent))],
    ["Joined", result.merged_into && h("a", { href: runLink(result.merged_into, run.owner) }, shortId(result.merged_into))],
  ]);

export async function run({ params: { id }, query: { owner }, signal }) {
  const transcript = new Transcript({ decide: decider(owner), scroller: () => null });
  const [receipt, trouble] = [h(".stack"), h("div")];
  const cancel = button("Cancel run", async () => {
    if (!(await confirm("Cancel this run?", "It stops where it is. A tool call that is under way may still take effect.", "Cancel run"))) return;
    await post(withQuery(path`operator/runs/${id}/cancel`, { owner }));
    region.refresh();
  }, "danger");
  let [latest, collected, soon] = [null, { spans: [] }, 0];

  const draw = (data) => {
    if (!latest) transcript.append(data.asked);
    if (JSON.stringify(latest?.receipt) !== JSON.stringify(data.receipt)) fill(receipt, receiptOf(data.receipt));
    const [{ ended_at, status }] = (latest = data).family;
    const calls = graph(data.family);
    cancel.hidden = Boolean(ended_at);
    return [
      card(null, summary(data)),
      status === "interrupted" && notice("This run's tools live in an app. It goes on when that app resumes it.", "warn"),
      card("Waterfall", waterfall(data.family, data.spans), data.cut && h("p.muted", `Only the first ${data.family.length} runs are drawn.`), data.problem && notice(data.problem, "warn")),
      calls && card("Who called whom", calls),
    ];
  };
  const load = async () => ({ ...(await ask(path`runs/${id}`, { owner }, signal)), ...collected });
  const region = await live(signal, load, draw, ({ family }) => (family[0].ended_at ? 60000 : 2000));
  const moved = () => (soon ||= setTimeout(() => ((soon = 0), region.refresh()), 150));
  const collect = async () => {
    collected = await ask(path`runs/${id}/spans`, { owner }, signal);
    moved();
  };
  const report = (error) => fill(trouble, problem(error));
  if (!latest.family[0].ended_at) collect().catch(report);
  watch(transcript, id, owner, signal, moved).then(collect).catch(report);
  return [
    heading(`Run ${shortId(id)}`, { about: h("code", id), back: ["runs", "Runs"], actions: cancel }),
    region,
    h(".beside.even", card("Transcript", transcript.element, trouble), card("Receipt", receipt)),
  ];
}

const receiptOf = (receipt) => [
  h("div", h("p.label", "System prompt"), receipt.prompt ? code(receipt.prompt) : h("p.muted", "None.")),
  h("div", h("p.label", "Tools offered"), receipt.tools.length ? toolList(receipt.tools) : h("p.muted", "None.")),
  filled(receipt.settings) && h("div", h("p.label", "Settings"), code(receipt.settings)),
  filled(receipt.config) && h("div", h("p.label", "Config"), code(receipt.config)),
  disclosure("All of it, as JSON", () => code(receipt)),
];

export async function compare({ query, signal }) {
  const top = heading("Compare", { back: ["runs", "Runs"] });
  if (!(query.a && query.b)) return [top, empty("Nothing to compare", "Tick two runs in ", h("a", { href: "runs" }, "the list"), ".")];
  const pair = await Promise.all(["a", "b"].map((side) => ask(path`runs/${query[side]}`, { owner: query[`${side}_owner`] }, signal)));
  const longest = Math.max(...pair.map(({ family: [run] }) => (run.ended_at ?? Date.now() / 1000) - run.created_at));
  const aspect = (title, pick, show) => {
    const [a, b] = pair.map(pick);
    const same = JSON.stringify(a) === JSON.stringify(b);
    if (same && !filled(a)) return null;
    return card([title, " ", same ? badge("Same") : badge("Differs", "warn")], same ? show(a) : h(".halves", [a, b].map((each) => h(".stack", [filled(each) ? show(each) : h("p.muted", "None.")]))));
  };
  const side = (data) => card(h("a", { href: runLink(data.family[0].id, data.family[0].owner) }, `Run ${shortId(data.family[0].id)}`), summary(data), waterfall(data.family, [], longest));
  return [
    top,
    h(".halves.pair", pair.map(side)),
    aspect("Message", ({ asked }) => asked.map(({ text }) => text).join("\n\n"), code),
    aspect("Answer", ({ result }) => result.text, (text) => h(".prose", markdown(text))),
    aspect("Error", ({ result }) => result.error?.message ?? "", (text) => notice(sentence(text))),
    aspect("System prompt", ({ receipt }) => receipt.prompt, code),
    aspect("Tools offered", ({ receipt }) => receipt.tools, toolList),
    aspect("Settings and config", ({ receipt }) => ({ ...receipt.settings, ...receipt.config }), code),
  ];
}
