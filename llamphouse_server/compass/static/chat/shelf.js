// The user's chats and projects: one copy of the list, and its place in the sidebar.

import { get, path, post } from "../shell/api.js";
import { fill, h, icon } from "../shell/dom.js";
import { go, here } from "../shell/router.js";
import { action, button, dialog, field, form } from "../shell/ui.js";
import { ICONS } from "./icons.js";

const RECENT = 40;
const PAGES = /^(chats?|c|projects|knowledge|account)(\/|$)/;
const element = h("section.shelf", { "aria-label": "Your chats" });
let asked = 0;
let drawn = 0;

export const shelf = { chats: [], projects: [] };
export const titleOf = (item) => item.title || "Untitled";
export const projectOf = (chat) => shelf.projects.find(({ id }) => id === chat.project);
export const addressOf = (item) => (shelf.projects.includes(item) ? path`projects/${item.id}` : path`c/${item.id}`);

export async function refresh() {
  const mine = ++asked;
  const found = await get("chat/shelf");
  if (mine > drawn) (drawn = mine), Object.assign(shelf, found), draw();
  return shelf.chats;
}

// For each of the chat's pages. The list leaves the sidebar with the last of them.
export async function showShelf(signal) {
  signal.addEventListener("abort", () => PAGES.test(here()) || element.remove());
  await refresh();
  if (!signal.aborted && !element.isConnected) document.querySelector(".sidebar nav").after(element);
}

export const askTitle = (heading, verb, value, save) =>
  dialog(heading, (close) =>
    form(
      async ({ title }) => close(await save(title)),
      field("Name", h("input", { name: "title", value, required: true, maxlength: 200, autocomplete: "off" })),
      h(".row.end", button("Cancel", () => close()), h("button.primary", verb)),
    ),
  );

async function addProject() {
  const made = await askTitle("New project", "Create", "", (title) => post("chat/projects", { title }));
  if (made) go(path`projects/${made.id}`);
}

function entry(item) {
  const href = addressOf(item);
  const properties = { href, title: titleOf(item), "aria-current": href === here() && "page" };
  return h("a", properties, shelf.projects.includes(item) && icon(ICONS.folder), h("span.clipped", { dir: "auto" }, titleOf(item)));
}

const group = (title, items, control) => (items.length > 0 || !!control) && h(".group", h(".row.between", h("p.label", title), control), items.map(entry));

function draw() {
  const open = [...shelf.projects, ...shelf.chats].filter((item) => !item.archived);
  const loose = (items) => items.filter((item) => !item.archived && !item.pinned);
  const recent = loose(shelf.chats);
  fill(
    element,
    group("Pinned", open.filter((item) => item.pinned).sort((a, b) => b.pinned - a.pinned)),
    group("Projects", loose(shelf.projects), h("button.quiet.small", { "aria-label": "New project", onclick: action(addProject) }, icon(ICONS.plus))),
    group("Recent", recent.slice(0, RECENT)),
    recent.length > RECENT && h("a.muted", { href: "chats" }, "All chats"),
  );
}
