// A chat's transcript, with what only the chat shows: switches, sources and receipts.

import { get, path } from "../shell/api.js";
import { h, icon } from "../shell/dom.js";
import { count, plural, sentence } from "../shell/format.js";
import { Transcript } from "../shell/transcript.js";
import { button, code, copier, dialog, disclosure, facts, notice } from "../shell/ui.js";
import { ICONS } from "./icons.js";

// How the built-in searches write what they found.
const PASSAGE = /^(?<address>kb:\/\/[^/\s]+\/(?<title>\S+)).*\n(?<quoted>(?:>.*\n?)+)/gm;
const WEB_PAGE = /^Title: (?<title>.*)\nLink: (?<address>https?:\/\/\S+)$/gm;
const FOUND = { knowledge_search: PASSAGE, web_search: WEB_PAGE };

const panel = (title, ...content) => dialog(title, (close) => [content, h(".row.end", button("Close", () => close()))]);

async function showReceipt(run) {
  const { agent, model, prompt, tools, usage } = await get(path`chat/runs/${run}/receipt`);
  const tool = ({ name, description }) => h("p", h("code", name), " ", h("span.muted", description));
  panel(
    "Receipt",
    facts([["Agent", agent], ["Model", model], ["Tokens in", count(usage.input)], ["Tokens out", count(usage.output)]]),
    h("p.label", "System prompt"),
    prompt ? code(prompt) : h("p.muted", "There was none."),
    tools.length ? disclosure(`${plural(tools.length, "tool")} on offer`, () => tools.map(tool)) : h("p.muted", "No tools were on offer."),
  );
}

function readable(name) {
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

// Lines 1-2 are not cited by an answer that names lines 1-20.
const cites = (text, address) => text.split(address).slice(1).some((rest) => !/^\w/.test(rest));

function citation({ address, title, quoted }) {
  if (!quoted) return h("a.button.small.source", { href: address, title: address, target: "_blank", rel: "noopener noreferrer" }, h("span.clipped", title || address));
  return button([icon(ICONS.book), h("span.clipped", readable(title))], () => panel(readable(title), code(quoted.replace(/^> ?/gm, ""))), "small source");
}

const switchNote = (choice) => choice?.switched && h("p.switch", `Switched to ${[choice.agent, choice.model].filter(Boolean).join(" · ")}`);

const warningNote = (warning) => warning && notice(sentence(warning), "warn");

function endingNote(ending) {
  if (ending?.error) return notice(sentence(ending.error.message));
  return ending && h("p.ending.muted", ending.stopped === "cancelled" ? "Stopped." : `Ended early: ${ending.stopped.replace("_", " ")}.`);
}

export class Log extends Transcript {
  #sources;

  constructor(scroller) {
    const sources = new Map();
    // Only what a tool really found counts as a source, whatever else the answer names.
    const cited = (text) => [...sources.values()].filter(({ address }) => cites(text, address)).map(citation);
    const footer = ({ role, text, run }) => role === "assistant" && [cited(text), copier(text), run && button("Receipt", () => showReceipt(run), "quiet small")];
    super({ user: "You", scroller, footer });
    this.#sources = sources;
  }

  append(messages) {
    this.#noteSources(messages);
    for (const message of messages) {
      this.element.append(...[switchNote(message.choice)].filter(Boolean));
      super.append([message]);
      this.element.append(...[warningNote(message.warning), endingNote(message.ending)].filter(Boolean));
    }
  }

  prepend(messages) {
    this.#noteSources(messages);
    for (const message of messages.toReversed()) {
      this.element.prepend(...[warningNote(message.warning), endingNote(message.ending)].filter(Boolean));
      super.prepend([message]);
      this.element.prepend(...[switchNote(message.choice)].filter(Boolean));
    }
  }

  // Approvals are left to the page, which knows who may give them.
  apply(event) {
    if (event.kind === "tool_result") this.#noteSources([{ tool: event.data.call.name, text: String(event.data.output) }]);
    if (event.kind === "done") super.apply({ ...event, data: { ...event.data, approvals: [] } });
    else if (event.kind !== "approval") super.apply(event);
  }

  #noteSources(messages) {
    for (const { tool, text } of messages.filter(({ tool }) => Object.hasOwn(FOUND, tool))) {
      for (const { groups } of text.matchAll(FOUND[tool])) this.#sources.set(groups.address, groups);
    }
  }
}
