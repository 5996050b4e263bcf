// What several of the operator's pages share.

import { get, path, pause, post, withQuery } from "../shell/api.js";
import { fill, h } from "../shell/dom.js";
import { count, duration, sentence, when } from "../shell/format.js";
import { here, restart } from "../shell/router.js";
import { badge, card, notice, toast } from "../shell/ui.js";

const TONES = { completed: "good", failed: "bad", running: "busy", queued: "busy", waiting: "warn", interrupted: "warn" };

export const ask = (address, query, signal) => get(`operator/${address}`, query, signal);
export const runLink = (id, owner) => withQuery(path`runs/${id}`, { owner });
export const threadLink = (id, owner) => withQuery(path`threads/${id}`, { owner });
export const shortId = (id) => id.slice(-8);
export const nameOf = ({ thread, session }) => thread ?? `Thread ${shortId(session)}`;
export const status = (run) => badge(sentence(run.status), TONES[run.status]);
export const took = (run) => duration(run.ended_at && run.ended_at - run.created_at);
export const tokens = ({ input, output }) => count(input + output);
export const problem = (error) => notice(sentence(error.message));

export const decider = (owner) => async (question, approved) => {
  const { local } = await post(withQuery(path`operator/approvals/${question.id}`, { owner }), { approved });
  toast(`${approved ? "approved" : "denied"}${local ? ". The run goes on when its app resumes it" : ""}`);
};

export function choice(name, label, options, value) {
  const known = options.some(([each]) => each === value) || !value ? options : [...options, [value, value]];
  return h("select", { name, "aria-label": label, value }, known.map(([value, text]) => h("option", { value }, text)));
}

export const everyOf = (label, names) => [["", label], ...names.map((name) => [name, name])];

// A region that keeps itself up to date. `load()` gives its data, and `draw(data)` its nodes.
// `wait(data)` is the milliseconds until the next look, and `region.refresh()` looks now.
export async function live(signal, load, draw, wait = () => 3000) {
  const [trouble, body] = [h("div", { hidden: true }), h(".stack")];
  let [shown, latest, data] = ["", 0];
  const look = async () => {
    const turn = ++latest;
    const answer = await load();
    if (turn !== latest) return;
    trouble.hidden = true;
    if (shown === (shown = JSON.stringify((data = answer)))) return;
    redraw(body, draw(data));
  };
  const refresh = () =>
    look().catch((error) => {
      if (signal.aborted) return;
      if (error.status === 401) return restart();
      fill(trouble, problem(error)).hidden = false;
    });
  await look();
  (async () => {
    while ((await pause(wait(data)), !signal.aborted)) if (!document.hidden && getSelection().isCollapsed) await refresh();
  })();
  return Object.assign(h(".stack", trouble, body), { refresh });
}

// The keyboard's place, and what is open, are kept.
function redraw(body, nodes) {
  const stops = () => [...body.querySelectorAll("a, button, input, select, summary, [tabindex]")];
  const name = (element) => element.tagName + (element.getAttribute("href") ?? element.ariaLabel ?? "");
  const focused = document.activeElement;
  const rank = stops().filter((stop) => name(stop) === name(focused)).indexOf(focused);
  fill(body, nodes);
  if (rank >= 0) stops().filter((stop) => name(stop) === name(focused))[rank]?.focus({ preventScroll: true });
}

// Controls that are kept in `query` and in the address. `changed` is called soon after each change.
export function filters(query, changed, ...controls) {
  let timer;
  const oninput = ({ target }) => {
    query[target.name] = target.value.trim();
    delete query.before;
    history.replaceState(null, "", withQuery(here() || "./", query));
    clearTimeout(timer);
    timer = setTimeout(changed, target.type === "search" ? 200 : 0);
  };
  return h(".row.filters", { role: "search", oninput }, controls);
}

export const searchBox = (name, label, value) => h("input", { type: "search", name, value, placeholder: label, "aria-label": label, maxlength: 500 });

export const pager = (query, next) =>
  (query.before || next) &&
  h(
    ".row.end",
    query.before && h("a.button", { href: withQuery(here(), { ...query, before: null }) }, "Newest"),
    next && h("a.button", { href: withQuery(here(), { ...query, before: next }) }, "Older"),
  );

export const hits = (said, link) =>
  !said ? notice("The messages are still being indexed. Their matches will appear here.", "warn") : said.length > 0 && card("In messages", said.map((hit) => h(".hit", h(".row.between", h("a", { href: link(hit) }, nameOf(hit)), when(hit.created_at)), h("p.muted", hit.excerpt))));
