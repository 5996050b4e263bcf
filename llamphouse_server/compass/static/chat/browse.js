// Lists of chats: a search of them all, the archive, and one project's.

import { Failure, get, path, withQuery } from "../shell/api.js";
import { fill, h, icon } from "../shell/dom.js";
import { sentence, when } from "../shell/format.js";
import { reload } from "../shell/router.js";
import { badge, button, empty, heading, notice } from "../shell/ui.js";
import { menu } from "./filing.js";
import { ICONS } from "./icons.js";
import { addressOf, shelf, showShelf, titleOf } from "./shelf.js";

const AT_A_TIME = 100;
const TYPING_PAUSE = 150;

const row = (item, excerpt) =>
  h(
    "a",
    { href: addressOf(item) },
    h(".line", shelf.projects.includes(item) && icon(ICONS.folder), h("span.title.clipped", { dir: "auto" }, titleOf(item)), item.archived && badge("Archived"), item.updated_at && when(item.updated_at)),
    excerpt && h("p.muted", { dir: "auto" }, excerpt),
  );

function listing(items, excerpts = new Map()) {
  const list = h(".listing");
  const show = (most) => fill(list, items.slice(0, most).map((item) => row(item, excerpts.get(item.id))), items.length > most && button("Show more", () => show(most + AT_A_TIME), "quiet"));
  return show(AT_A_TIME);
}

async function matching(words, signal) {
  const { hits } = await get("chat/search", { q: words }, signal);
  const named = [...shelf.projects, ...shelf.chats].filter((item) => titleOf(item).toLowerCase().includes(words.toLowerCase()));
  const found = new Set([...named, ...hits.flatMap((hit) => shelf.chats.find(({ id }) => id === hit.chat) ?? [])]);
  return found.size ? listing([...found], new Map(hits.map((hit) => [hit.chat, hit.excerpt]))) : empty("Nothing matches", "Try fewer words, or other ones.");
}

function everything(archived) {
  const items = [...(archived ? shelf.projects : []), ...shelf.chats].filter((item) => !!item.archived === archived);
  if (items.length) return listing(items);
  return archived ? empty("The archive is empty", "What you archive waits here until you restore it.") : empty("No chats yet", h("a", { href: "chat" }, "Start one"));
}

export async function search({ query, signal }) {
  await showShelf(signal);
  const archived = "archived" in query;
  const results = h("div", { "aria-live": "polite" });
  let timer;
  function failed(error) {
    if (error.code !== "indexing") return notice(sentence(error.message));
    oninput();
    return notice("The messages are still being indexed. Their matches will appear here.", "warn");
  }
  async function show() {
    if (signal.aborted) return;
    const words = box.value.trim();
    history.replaceState(null, "", withQuery(location.pathname, { q: words, archived: query.archived }));
    const found = words ? await matching(words, signal).catch(failed) : everything(archived);
    if (words === box.value.trim()) fill(results, found);
  }
  const oninput = () => (clearTimeout(timer), (timer = setTimeout(show, TYPING_PAUSE)));
  const box = h("input", { type: "search", value: query.q, placeholder: "Search titles and messages", "aria-label": "Search", autofocus: true, oninput });
  await show();
  const other = h("a.button", { href: archived ? "chats" : "chats?archived=1" }, archived ? "All chats" : "Archive");
  return h(".sheet", heading(archived ? "Archive" : "Chats", { actions: other }), box, results);
}

export async function project({ params, signal }) {
  await showShelf(signal);
  const found = shelf.projects.find(({ id }) => id === params.id);
  if (!found) throw new Failure("there is no such project", 404);
  const chats = shelf.chats.filter((chat) => chat.project === found.id && !chat.archived);
  const start = found.archived ? badge("Archived") : h("a.button.primary", { href: path`chat?project=${found.id}` }, "New chat here");
  const list = chats.length ? listing(chats) : empty("No chats here yet", "Start one, or move one here from its menu.");
  return h(".sheet", heading(found.title, { actions: [start, menu("project", found, reload)] }), list);
}
