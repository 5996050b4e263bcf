// The menu of a chat or a project: rename, pin, move, archive, export and delete.

import { get, path, send } from "../shell/api.js";
import { h, icon } from "../shell/dom.js";
import { go } from "../shell/router.js";
import { button, confirm, dialog, field, form } from "../shell/ui.js";
import { download } from "./files.js";
import { ICONS } from "./icons.js";
import { askTitle, projectOf, shelf, titleOf } from "./shelf.js";

const CONSEQUENCES = { chat: "Its messages are erased. This cannot be undone.", project: "Its chats stay, in no project." };

const addressOf = (kind, item) => path`chat/${`${kind}s`}/${item.id}`;
export const refile = (kind, item, changes) => send("PATCH", addressOf(kind, item), changes);

function move(chat) {
  const options = shelf.projects.filter((each) => !each.archived).map((each) => h("option", { value: each.id }, each.title));
  return dialog("Move to a project", (close) =>
    form(
      async ({ project }) => close(await refile("chat", chat, { project })),
      field("Project", h("select", { name: "project", value: projectOf(chat)?.id ?? "" }, h("option", { value: "" }, "No project"), options)),
      h(".row.end", button("Cancel", () => close()), h("button.primary", "Move")),
    ),
  );
}

async function exportAs(extension, chat) {
  const whole = await get(`${addressOf("chat", chat)}/export`);
  const said = whole.messages.filter(({ role, text, images }) => ["user", "assistant"].includes(role) && (text || images));
  const pictures = (images = []) => images.map((image) => `![Attached image](data:${image.media_type};base64,${image.data})`);
  const parts = said.flatMap(({ role, agent, text, images }) => [`## ${role === "user" ? "You" : agent || "Assistant"}`, text, ...pictures(images)]);
  const text = extension === "md" ? [`# ${titleOf(chat)}`, ...parts].filter(Boolean).join("\n\n") : JSON.stringify(whole, null, 2);
  download(`${titleOf(chat).slice(0, 60)}.${extension}`, extension === "md" ? "text/markdown" : "application/json", `${text}\n`);
}

async function remove(kind, item) {
  if (!(await confirm(`Delete this ${kind}?`, CONSEQUENCES[kind], "Delete"))) return;
  await send("DELETE", addressOf(kind, item));
  go("chat", { replace: true });
}

// `changed` is given the item as it has become.
export function menu(kind, item, changed) {
  const entry = (label, work, tone = "") =>
    button(label, async () => {
      list.hidePopover();
      const now = await work();
      if (now) await changed(now);
    }, `quiet ${tone}`);
  const isChat = kind === "chat";
  const list = h(
    ".options",
    { popover: "auto" },
    !item.archived && [
      entry("Rename", () => askTitle(`Rename this ${kind}`, "Save", item.title, (title) => refile(kind, item, { title }))),
      entry(item.pinned ? "Unpin" : "Pin", () => refile(kind, item, { pinned: !item.pinned })),
      isChat && entry("Move to a project", () => move(item)),
    ],
    isChat && [entry("Export as Markdown", () => exportAs("md", item)), entry("Export as JSON", () => exportAs("json", item))],
    entry(item.archived ? "Restore" : "Archive", () => refile(kind, item, { archived: !item.archived })),
    entry("Delete", () => remove(kind, item), "danger"),
  );
  const place = () => {
    const { bottom, right } = opener.getBoundingClientRect();
    list.style.setProperty("inset", `${bottom + 4}px auto auto ${Math.max(right - 200, 8)}px`);
  };
  const opener = h("button.quiet.round", { type: "button", "aria-label": `Options of this ${kind}`, onclick: place }, icon(ICONS.more));
  opener.popoverTargetElement = list;
  return [opener, list];
}
