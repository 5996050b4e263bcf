// What agents may draw on: the user's documents, and a digest of their other chats.

import { get, path, pause, post, send } from "../shell/api.js";
import { fill, h } from "../shell/dom.js";
import { sentence } from "../shell/format.js";
import { reload } from "../shell/router.js";
import { badge, button, card, code, confirm, disclosure, empty, heading, notice, toast } from "../shell/ui.js";
import { base64Of, filePicker } from "./files.js";
import { askTitle, showShelf } from "./shelf.js";

function spaceCard({ id, name, files, problem }) {
  const address = path`chat/spaces/${id}`;
  const picker = filePicker(`Files for ${name}`, async (chosen) => {
    for (const file of chosen) {
      await base64Of(file)
        .then((data) => send("PUT", `${address}/files`, { path: file.name, data }))
        .catch((error) => toast(`${file.name}: ${error.message}`, "bad"));
    }
    reload();
  });
  const remove = async () => (await confirm("Delete this space?", "Its files are erased. This cannot be undone.", "Delete")) && (await send("DELETE", address), reload());
  const file = ({ path, indexed, problem }) => [
    h(
      ".line",
      h("span.clipped", { title: path }, path),
      problem ? badge("Problem", "warn") : badge(indexed ? "Ready" : "Being read", indexed ? "good" : "busy"),
      button("Remove", async () => (await send("DELETE", `${address}/files`, { path }), reload()), "quiet small"),
    ),
    problem && h("p.muted", sentence(problem)),
  ];
  const controls = h(".row", picker, button("Add files", () => picker.click(), "small"), button("Delete space", remove, "small danger"));
  return card(null, h(".row.between", h("h2", name), controls), problem ? notice(sentence(problem)) : files.length ? files.map(file) : h("p.muted", "No files yet."));
}

function digestCard({ on, preview }) {
  async function onchange({ target }) {
    try {
      await send("PUT", "chat/digest", { on: target.checked });
      toast(target.checked ? "the digest is on" : "the digest is off");
    } catch (error) {
      target.checked = !target.checked;
      toast(error.message, "bad");
    }
  }
  return card(
    "Digest of recent chats",
    h("label.line", h("input", { type: "checkbox", checked: on, onchange }), "Tell the model how my recent chats began"),
    h("p.muted", "Each message then takes the opening words of your ten latest chats, archived ones too, to the model's provider. Switching it off stops that, but what was sent stays in the receipts."),
    disclosure("What a new chat would share", () => (preview ? code(preview) : h("p.muted", "Nothing yet."))),
  );
}

function spaceCards({ spaces, agents }) {
  const readers = agents.length ? h("p.muted", `Agents that can search your spaces: ${agents.join(", ")}.`) : notice("No agent is set up to search your spaces. The operator can change that.", "warn");
  return spaces.length ? [readers, spaces.map(spaceCard)] : empty("No spaces yet", "A space holds documents that only your own chats can search.");
}

// Drawn again until no file is being read.
async function liveSpaces(signal, region = h(".stack")) {
  try {
    const answer = await get("chat/spaces", {}, signal);
    if (answer.spaces.some(({ files }) => files.some(({ indexed }) => !indexed))) pause(2000).then(() => signal.aborted || liveSpaces(signal, region));
    const state = JSON.stringify(answer);
    return region.shown === (region.shown = state) ? region : fill(region, spaceCards(answer));
  } catch (error) {
    return fill(region, notice(sentence(error.message)));
  }
}

export async function knowledge({ signal }) {
  const spaces = liveSpaces(signal);
  const [digest] = await Promise.all([get("chat/digest", {}, signal), showShelf(signal)]);
  const add = async () => (await askTitle("New space", "Create", "", (name) => post("chat/spaces", { name }))) && reload();
  return h(".sheet", heading("Knowledge", { about: "What agents may draw on in your chats.", actions: button("New space", add, "primary") }), await spaces, digestCard(digest));
}
