import { withQuery } from "../shell/api.js";
import { h } from "../shell/dom.js";
import { sentence, when } from "../shell/format.js";
import { go } from "../shell/router.js";
import { button, empty, heading, table } from "../shell/ui.js";
import { ask, choice, everyOf, filters, hits, live, pager, runLink, searchBox, shortId, status, threadLink, tokens, took } from "./parts.js";

const STATUSES = ["running", "queued", "waiting", "completed", "failed", "cancelled"];

// The runs that are ticked. They outlast paging and filtering.
const picked = new Map();

export async function runs({ query, signal }) {
  const compare = button("Compare", () => {
    const [a, b] = picked.values();
    picked.clear();
    go(withQuery("compare", { a: a.id, a_owner: a.owner, b: b.id, b_owner: b.owner }));
  });
  const note = () => {
    compare.disabled = picked.size !== 2;
    compare.textContent = picked.size === 2 ? "Compare" : `Compare (${picked.size} of 2)`;
  };
  const tick = (run) => {
    const onchange = ({ target }) => (target.checked ? picked.set(run.id, run) : picked.delete(run.id), note());
    return h("input", { type: "checkbox", "aria-label": `Pick run ${shortId(run.id)}`, checked: picked.has(run.id), onchange });
  };
  const columns = [
    [h("span.unseen", "Pick"), tick, "tick"],
    ["Run", (run) => h("a", { href: runLink(run.id, run.owner) }, h("code", shortId(run.id))), "unbroken"],
    ["Status", status],
    ["Agent", (run) => [run.parent && h("span.muted", { title: "Called by another run" }, "↳ "), run.agent], "named"],
    ["Answer", (run) => run.preview, "wide preview muted"],
    ["Owner", (run) => run.owner, "wide named"],
    ["Took", took, "number wide"],
    ["Tokens", (run) => tokens(run.usage), "number wide"],
    ["Started", (run) => when(run.created_at), "number wide"],
  ];
  const none = () => (Object.values(query).some(Boolean) ? empty("No run matches", "Try fewer filters.") : empty("No runs yet", "Ask an agent something, and its run appears here."));
  const draw = ({ rows, next, said }) => [
    rows.length ? table("Runs", columns, rows) : said?.length === 0 && none(),
    pager(query, next),
    hits(said, (hit) => (hit.run ? runLink(hit.run, hit.owner) : threadLink(hit.session, hit.owner))),
  ];
  const [region, { agents }] = await Promise.all([live(signal, () => ask("runs", query, signal), draw), ask("agents", {}, signal)]);
  note();
  return [
    heading("Runs", { about: "Members' chats are private, and are not listed.", actions: compare }),
    filters(
      query,
      region.refresh,
      searchBox("text", "Search runs", query.text),
      searchBox("owner", "Owner", query.owner),
      choice("agent", "Agent", everyOf("All agents", agents.map(({ id }) => id)), query.agent ?? ""),
      choice("status", "Status", [["", "Any status"], ...STATUSES.map((name) => [name, sentence(name)])], query.status ?? ""),
    ),
    region,
  ];
}
