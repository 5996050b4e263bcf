// A conversation: stored messages as the API reports them, and a run's events as they come.

import { fill, h, icon } from "./dom.js";
import { sentence, when } from "./format.js";
import { markdown } from "./markdown.js";
import { badge, button, code, disclosure, notice } from "./ui.js";

const NEAR_THE_END = 120;
const SHOWN_IMAGE = /^image\/(png|jpeg|gif|webp|avif)$/;
const ENDINGS = {
  cancelled: "Stopped.",
  length: "The answer reached the model's limit.",
  max_steps: "The run reached its limit of steps.",
  budget: "The run reached its budget.",
};

// Characters that hide or reorder text are spelled out, so that one approves what one sees.
export const unmasked = (text) => text.replace(/(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (each) => `\\u{${each.codePointAt(0).toString(16)}}`);

// `decide(question, approved)` sends the decision. Without it there are no buttons.
export function approvalCard(question, decide, ...more) {
  const choose = (approved) => async () => {
    await decide(question, approved);
    fill(choices, approved ? badge("Approved", "good") : badge("Denied", "bad"));
  };
  const choices = h(".row", decide && [button("Approve", choose(true), "primary"), button("Deny", choose(false))]);
  const title = h("p.title", icon("approval"), h("span", h("code", question.tool), " needs approval"));
  return h(".approval", title, more, code(unmasked(JSON.stringify(question.args, null, 2))), choices);
}

export class Transcript {
  element = h(".transcript", { role: "log", "aria-label": "Conversation", "aria-live": "off" });
  #options;
  #calls = new Map(); // By the call's id.
  #drafts = new Map(); // The messages being written, by the run that writes each.
  #approvals = [];
  #frame = 0;

  // `decide` is for approvalCard. `footer(message)` gives nodes for under a stored or finished
  // message. `user` names a person who has no id. `scroller()` gives what scrolls, if not the page.
  constructor(options = {}) {
    this.#options = { user: "User", scroller: () => document.scrollingElement, ...options };
  }

  append(messages) {
    this.element.append(...messages.flatMap((message) => this.#stored(message)));
  }

  prepend(messages) {
    this.element.prepend(...messages.flatMap((message) => this.#stored(message)));
  }

  // Before following a run from its start: its events will say again what it has stored.
  rewind(run) {
    for (const entry of [...this.element.children]) {
      if (entry.dataset.run === run && !entry.matches(".user")) entry.remove();
    }
    this.#drafts.clear();
  }

  toEnd() {
    // The height may still change as the page is attached and its images are decoded.
    const jump = () => this.#options.scroller()?.scrollTo(0, 1e9);
    jump();
    requestAnimationFrame(() => (jump(), requestAnimationFrame(jump)));
  }

  apply(event) {
    const { kind, data, run } = event;
    const writer = event.child_run ?? run;
    const named = (call) => ({ ...call, id: (event.child_run ?? "") + call.id }); // Ids are unique only in a thread.
    this.#paintSoon();
    if (kind === "delta") this.#draft(writer, event).text += data;
    if (kind === "assistant") this.#finish(this.#draft(writer, event), writer, { role: "assistant", text: data, run, agent: event.agent });
    if (kind === "reset") this.#drafts.get(writer)?.entry.remove(), this.#drafts.delete(writer);
    if (kind === "tool_call") this.#add(this.#call(named(data), event.child), run);
    if (kind === "tool_result") this.#result(named(data.call), data.output, data.failed);
    if (kind === "approval") this.#ask(data, run);
    if (kind === "warning") this.#add(notice(sentence(String(data)), "warn"), run);
    if (kind === "error") this.#add(notice(sentence(String(data))), run);
    if (kind === "done") this.#rest(data, run);
  }

  #add(entry, run) {
    entry.dataset.run = run ?? "";
    this.element.append(entry);
    return entry;
  }

  #stored(message) {
    const entries = [];
    if (message.role === "tool") {
      const call = { id: message.call_id, name: message.tool };
      if (!this.#calls.has(call.id)) entries.push(this.#call(call));
      this.#result(call, message.text, message.failed);
    } else if (message.text || message.images) {
      entries.push(this.#message(message));
      entries[0].append(h("footer", [this.#options.footer?.(message)]));
    }
    for (const call of message.tool_calls ?? []) entries.push(this.#call(call));
    for (const entry of entries) entry.dataset.run = message.run ?? "";
    return entries;
  }

  #message({ role, text, images = [], agent, person, created_at, withheld }) {
    const who = role === "user" ? (this.#options.user === "User" && person) || this.#options.user : agent || "Assistant";
    const pictures = images.filter((image) => SHOWN_IMAGE.test(image.media_type));
    return h(
      "article.message",
      { class: role },
      h("header", h("b", who), created_at ? when(created_at) : null, withheld && badge("Not sent to the model")),
      role === "user" ? h(".text", { dir: "auto" }, text) : h(".text.prose", { dir: "auto" }, markdown(text)),
      pictures.map((image) => h("img", { alt: "Attached image", src: `data:${image.media_type};base64,${image.data}` })),
    );
  }

  #draft(writer, event) {
    if (!this.#drafts.has(writer)) {
      const entry = this.#add(this.#message({ role: "assistant", text: "", agent: event.agent }), event.run);
      entry.classList.add("writing", event.child && !event.handover ? "child" : "own");
      this.#drafts.set(writer, { entry, text: "" });
    }
    return this.#drafts.get(writer);
  }

  #finish({ entry }, writer, message) {
    this.#drafts.delete(writer);
    if (!message.text) return entry.remove();
    fill(entry.querySelector(".text"), markdown(message.text));
    entry.classList.remove("writing");
    if (entry.matches(".own")) entry.append(h("footer", [this.#options.footer?.(message)]));
  }

  // A result may be on a later page than its call, and so have been seen first.
  #call({ id, name, args }, child) {
    const known = this.#calls.get(id)?.stray && this.#calls.get(id);
    if (known) known.entry.remove();
    const call = { stray: !args, status: h("span"), outcome: h("div") };
    const summary = [icon("tool"), child && h("span.muted", child), h("code", name), h("span.muted.clipped", args && JSON.stringify(args)), call.status];
    call.entry = h(".call", disclosure(summary, () => [args && [h("p.label", "Arguments"), code(args)], call.outcome]));
    this.#calls.set(id, call);
    if (known) this.#result({ id }, ...known.result);
    return call.entry;
  }

  #result({ id, name }, output, failed) {
    const call = this.#calls.get(id);
    if (!call) return;
    call.result = [output, failed];
    fill(call.status, failed ? badge("Failed", "bad") : badge("Done", "good"));
    fill(call.outcome, h("p.label", "Result"), code(output));
    const asked = this.#approvals.findIndex(({ question }) => question.tool === name);
    if (asked >= 0) this.#approvals.splice(asked, 1)[0].entry.remove();
  }

  #ask(question, run) {
    this.#approvals.push({ question, entry: this.#add(approvalCard(question, this.#options.decide), run) });
  }

  #rest(result, run) {
    for (const [writer, draft] of this.#drafts) this.#finish(draft, writer, { role: "assistant", text: draft.text, run });
    for (const { entry } of this.#approvals.splice(0)) entry.remove();
    for (const question of result.approvals ?? []) this.#ask(question, run);
    if (ENDINGS[result.stopped]) this.#add(h("p.ending.muted", ENDINGS[result.stopped]), run);
  }

  // However fast the text comes, it is laid out once a frame.
  #paintSoon() {
    if (this.#frame) return;
    const scroller = this.#options.scroller();
    const following = scroller && scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      for (const { entry, text } of this.#drafts.values()) fill(entry.querySelector(".text"), markdown(text));
      if (following && this.element.isConnected) scroller.scrollTo(0, 1e9);
    });
  }
}
