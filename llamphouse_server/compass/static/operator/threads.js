import { path, pause } from "../shell/api.js";
import { fill, h } from "../shell/dom.js";
import { count, when } from "../shell/format.js";
import { Transcript } from "../shell/transcript.js";
import { button, card, empty, facts, heading, table } from "../shell/ui.js";
import { ask, choice, decider, everyOf, filters, hits, live, nameOf, pager, problem, runLink, searchBox, shortId, status, threadLink, took } from "./parts.js";
import { watch } from "./watching.js";

const COLUMNS = [
  ["Thread", (row) => h("a", { href: threadLink(row.session, row.owner) }, nameOf(row)), "named"],
  ["Agent", (row) => row.agent],
  ["Person", (row) => row.person, "wide named"],
  ["Owner", (row) => row.owner, "wide named"],
  ["Turns", (row) => count(row.turns), "number wide"],
  ["Updated", (row) => when(row.updated_at), "number"],
];

export async function threads({ query, signal }) {
  const draw = ({ rows, next, said }) => [
    rows.length > 0 && table("Threads", COLUMNS, rows),
    pager(query, next),
    hits(said, (hit) => threadLink(hit.session, hit.owner)),
    !rows.length && said?.length === 0 && (Object.values(query).some(Boolean) ? empty("No thread matches", "Try fewer filters.") : empty("No threads yet", "Each conversation with an agent appears here.")),
  ];
  const wait = ({ said }) => (query.text && said ? 30000 : 3000);
  const [region, { agents }] = await Promise.all([live(signal, () => ask("threads", query, signal), draw, wait), ask("agents", {}, signal)]);
  const byAgent = choice("agent", "Agent", everyOf("All agents", agents.map(({ id }) => id)), query.agent ?? "");
  return [
    heading("Threads", { about: "Members' chats are private, and are not listed." }),
    filters(query, region.refresh, searchBox("text", "Search threads", query.text), searchBox("owner", "Owner", query.owner), byAgent),
    region,
  ];
}

export async function thread({ params, query: { owner }, signal }) {
  const load = (range) => ask(path`threads/${params.id}`, { owner, ...range }, signal);
  const first = await load();
  const transcript = new Transcript({ decide: decider(owner), footer: ({ role, run }) => role === "user" && run && h("a.muted", { href: runLink(run, owner) }, "Run") });
  const [side, trouble] = [h("aside.stack"), h("div")];
  let drawn;
  const drawSide = ({ messages, after, upto, ...thread }) => drawn !== (drawn = JSON.stringify(thread)) && fill(side, about(thread));
  drawSide(first);
  transcript.append(first.messages);

  const followed = new Set();
  async function keepUp() {
    for (let page = first; !signal.aborted; ) {
      if (page.active && !followed.has(page.active)) {
        followed.add(page.active);
        transcript.rewind(page.active);
        await watch(transcript, page.active, owner, signal, () => {});
      } else await pause(1000);
      try {
        page = await load({ after: page.upto });
        fill(trouble);
      } catch (error) {
        if (error.status) throw error;
        fill(trouble, problem(error));
        continue;
      }
      const following = innerHeight + scrollY > document.body.scrollHeight - 120;
      const news = page.messages.filter(({ role, run }) => role === "user" || !followed.has(run));
      transcript.append(news);
      if (news.length && following) transcript.toEnd();
      drawSide(page);
    }
  }
  keepUp().catch((error) => fill(trouble, problem(error)));
  setTimeout(() => signal.aborted || transcript.toEnd());
  return [
    heading(nameOf(first), { back: ["threads", "Threads"] }),
    h(".beside", card(null, earlier(first.after, load, transcript), transcript.element, trouble), side),
  ];
}

// Loads the page before as it comes near the screen, and keeps the reader's place.
function earlier(upto, load, transcript) {
  const control = button("Show earlier messages", async () => {
    const page = await load({ upto });
    const anchor = transcript.element.firstElementChild;
    const top = anchor?.getBoundingClientRect().top;
    transcript.prepend(page.messages);
    control.hidden = !(upto = page.after);
    if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - top);
  });
  control.hidden = !upto;
  const near = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && control.click(), { rootMargin: "2000px 0px" });
  addEventListener("scroll", () => near.observe(control), { once: true });
  return control;
}

const about = (thread) => [
  card(null, facts([["Agent", thread.agent], ["Owner", thread.owner], ["Person", thread.person], ["Turns", count(thread.turns)], ["Started", when(thread.created_at)]])),
  thread.runs.length > 0 && card("Latest runs", thread.runs.map((run) => h("a.row.between.listed", { href: runLink(run.id, run.owner) }, h("code", shortId(run.id)), h("span.muted", took(run)), status(run)))),
];
