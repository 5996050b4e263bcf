// One chat: its log, the answer under way, and the composer.

import { follow, get, path, pause, post } from "../shell/api.js";
import { fill, h, icon } from "../shell/dom.js";
import { sentence } from "../shell/format.js";
import { reload } from "../shell/router.js";
import { approvalCard } from "../shell/transcript.js";
import { badge, button, notice } from "../shell/ui.js";
import { Composer } from "./composer.js";
import { menu, refile } from "./filing.js";
import { ICONS } from "./icons.js";
import { Log } from "./log.js";
import { deliver, kept, newRun } from "./outbox.js";
import { addressOf, projectOf, refresh, showShelf, titleOf } from "./shelf.js";

const FAR = 600; // Pixels from either end of the log.
const LOOK_AGAIN = 3000; // While a run waits: someone else may answer it, or its time may pass.
const NEEDS_OPERATOR = "It would run on the server, so only an operator may approve it. Asking shows the operators your name, the agent, the tool and its arguments, and nothing else.";

export async function conversation({ params, query, session, signal }) {
  const [choices, page] = await Promise.all([get("chat/choices", {}, signal), params.id && get(path`chat/chats/${params.id}`, {}, signal), showShelf(signal)]);
  return new Conversation(page || { chat: { project: query.project }, messages: [] }, choices, session, signal).element;
}

class Conversation {
  #header = h("header");
  #asking = h(".stack");
  #problem = h("div");
  #status = h("p.unseen", { role: "status" });
  #working = h(".working", { hidden: true }, h("i"), h("i"), h("i"));
  #offline = h("p.offline", { role: "status", hidden: true }, "Reconnecting…");
  #scroller = h(".pane", { tabindex: 0, role: "region", "aria-label": "Messages", onscroll: () => this.#scrolled() });
  #log = new Log(() => this.#scroller);
  #toEnd = button([icon(ICONS.down), h("span.unseen", "Go to the end")], () => this.#log.toEnd(), "round to-end");
  #following = new AbortController();
  #chat;
  #choice;
  #composer;
  #session;
  #signal;
  #shared; // The ids of the approvals that the operators have been asked for.
  #earliest; // The id of the first message shown, while there are more before it.
  #run; // A promise of the id of the run that Stop ends.

  constructor({ chat, messages, more, choice, run, shared }, choices, session, signal) {
    this.#shared = new Set(shared);
    [this.#chat, this.#choice, this.#session, this.#signal] = [chat, choice, session, signal];
    const draft = { get: () => this.#kept("draft").get(), set: (text) => this.#kept("draft").set(text) };
    const chosen = choice ?? this.#kept("choice", "").get();
    this.#composer = new Composer({ choices, chosen, draft, onSend: (message) => this.#send({ ...message, run: newRun() }), onStop: () => this.#stop() });
    const restore = button("Restore", async () => (await refile("chat", chat, { archived: false }), reload()));
    const dock = chat.archived ? h(".composer.row.between", h("span.muted", "This chat is archived."), restore) : this.#composer.element;
    const welcome = h(".welcome", h("p", session.account ? `Hello, ${session.account.name}` : "Hello"), h("p.muted", "What shall we work on?"));
    fill(this.#scroller, h(".column", this.#log.element, this.#working, this.#asking, this.#problem));
    this.#toEnd.hidden = true;
    this.element = h(".bleed.chat", { class: chat.id ? "" : "blank" }, this.#header, this.#scroller, welcome, h(".dock", this.#toEnd, this.#offline, dock), this.#status);
    this.#earliest = more && messages[0].id;
    this.#log.append(messages);
    this.#drawHeader(chat);
    signal.addEventListener("abort", () => this.#following.abort());
    requestAnimationFrame(() => this.#log.toEnd());

    const unsent = this.#kept("unsent").get();
    if (unsent) this.#send(unsent, messages.some((message) => message.run === unsent.run));
    else if (run) this.#watch(run.id, run.after, run.waiting, run.followed);
    else this.#settleTitle();
  }

  #kept(what, chat = this.#chat.id ?? "new") {
    return kept(`compass ${document.baseURI} ${this.#session.account?.id} ${what} ${chat}`);
  }

  #drawHeader(chat) {
    this.#chat = chat;
    if (this.#signal.aborted) return;
    const [title, project] = [chat.id ? titleOf(chat) : "New chat", projectOf(chat)];
    const changed = async (now) => (!now.archived === !chat.archived ? (await refresh(), this.#drawHeader(now)) : reload());
    document.title = `${title} · Compass`;
    fill(this.#header, project && h("a.clipped", { href: addressOf(project) }, project.title), h("h1.clipped", { dir: "auto" }, title), chat.id && menu("chat", chat, changed));
  }

  #connected = (connected) => (this.#offline.hidden = connected);

  #setBusy(busy) {
    this.#composer.busy = busy;
    this.#working.hidden = !busy;
    this.#status.textContent = busy ? "Answering" : "The answer has ended";
    if (busy) fill(this.#asking), (this.#composer.asking = false);
  }

  #fail(error) {
    if (error.status === 401) return reload();
    this.#setBusy(false);
    fill(this.#problem, notice(sentence(error.message)));
    this.#log.toEnd();
  }

  async #send(message, isShown = false) {
    const [before, { agent, model }, entries] = [this.#choice, message, this.#log.element.children];
    const known = entries.length;
    this.#following.abort();
    this.#kept("choice", "").set({ agent, model });
    this.#choice = { agent, model, switched: !!before && (before.agent !== agent || before.model !== model) };
    if (!isShown) this.#log.append([{ ...message, role: "user", images: message.images.length ? message.images : undefined, choice: this.#choice }]);
    this.element.classList.remove("blank");
    fill(this.#problem);
    this.#setBusy(true);
    this.#log.toEnd();
    const where = this.#chat.id ? { chat: this.#chat.id } : { project: projectOf(this.#chat)?.id };
    const sending = deliver({ ...message, ...where }, this.#kept("unsent"), this.#signal, this.#connected);
    this.#run = sending.then((taken) => taken?.run, () => null);
    try {
      const taken = await sending;
      if (!taken || this.#signal.aborted) return;
      if (isShown) return reload();
      if (!this.#chat.id) this.#begin(taken.chat);
      this.#watch(taken.run, 0);
    } catch (error) {
      while (entries.length > known) entries[known].remove();
      this.#choice = before;
      this.#composer.restore(message);
      this.#fail(error);
    }
  }

  // The new chat takes its address with no new page, so that typing goes on undisturbed.
  async #begin(id) {
    const draft = this.#kept("draft").get();
    this.#kept("draft").set(null);
    this.#chat = { ...this.#chat, id, excerpted: true };
    this.#kept("draft").set(draft);
    history.replaceState(null, "", new URL(addressOf(this.#chat), document.baseURI));
    document.querySelector(".sidebar nav [aria-current]")?.removeAttribute("aria-current");
    await this.#refresh();
  }

  // Only the list and the title are at stake, so a failure can wait for the next time.
  async #refresh() {
    const chats = await refresh().catch(() => null);
    const chat = chats?.find(({ id }) => id === this.#chat.id);
    if (chat && JSON.stringify(chat) !== JSON.stringify({ ...this.#chat, updated_at: chat.updated_at })) this.#drawHeader(chat);
  }

  async #settleTitle() {
    if (!this.#chat.excerpted) return;
    await post(path`chat/chats/${this.#chat.id}/title`).catch(() => {});
    await this.#refresh();
  }

  async #stop() {
    const run = await this.#run;
    if (run) await post(path`chat/runs/${run}/stop`);
  }

  // Follow a run to its end. `waiting` is its result, if it has stopped to ask. It is `followed`
  // if another message, as from a second tab, is in line behind it.
  async #watch(run, after, waiting, followed) {
    this.#following.abort();
    const { signal } = (this.#following = new AbortController());
    this.#run = run;
    if (waiting) this.#ask(waiting, after);
    else this.#setBusy(true);
    try {
      do {
        if (waiting) await pause(LOOK_AGAIN);
        for await (const event of follow(path`chat/runs/${run}/events`, { after, signal, onConnection: this.#connected })) {
          if (signal.aborted) return;
          if (waiting && event.seq <= after) continue;
          if (waiting) (waiting = null), this.#setBusy(true);
          after = event.seq;
          this.#working.hidden = event.kind === "delta";
          this.#log.apply(event);
          if (event.kind === "done" && (event.data.approvals || event.data.questions)) this.#ask((waiting = event.data), after);
        }
      } while (waiting && !signal.aborted);
    } catch (error) {
      return this.#fail(error);
    }
    if (signal.aborted) return;
    if (followed) return reload();
    this.#setBusy(false);
    await this.#refresh();
    await this.#settleTitle();
  }

  #ask({ run, approvals = [], questions }, after) {
    const decide = async ({ id }, approved) => {
      await post(path`chat/approvals/${id}`, { approved });
      this.#watch(run, after);
    };
    const card = (question) => {
      if (this.#session.operator || !question.needs_operator) return approvalCard(question, decide);
      const element = approvalCard(question, null, h("p.muted", NEEDS_OPERATOR));
      const asking = h("span", { role: "status" });
      const share = async () => {
        await post(path`chat/approvals/${question.id}/share`);
        this.#shared.add(question.id);
        draw();
      };
      const draw = () => fill(asking, this.#shared.has(question.id) ? badge("Waiting for an operator", "warn") : button("Ask an operator", share, "primary"));
      fill(element.lastChild, button("Deny", () => decide(question, false)), asking);
      draw();
      return element;
    };
    const question = h(".row.question", h("span.muted", "The agent is waiting for your answer."), button("Dismiss", async () => (await this.#stop(), this.#watch(run, after)), "small"));
    this.#setBusy(false);
    this.#composer.asking = !!questions;
    this.#status.textContent = "The agent is waiting for you";
    fill(this.#asking, approvals.map(card), questions && question);
    this.#log.toEnd();
  }

  async #scrolled() {
    const pane = this.#scroller;
    this.#toEnd.hidden = pane.scrollHeight - pane.scrollTop - pane.clientHeight < FAR;
    const before = this.#earliest;
    if (!before || pane.scrollTop > FAR) return;
    this.#earliest = null;
    const page = await get(path`chat/chats/${this.#chat.id}`, { before }, this.#signal).catch(() => null);
    if (!page) return (this.#earliest = before);
    const anchor = this.#log.element.querySelector(".message");
    const top = anchor?.getBoundingClientRect().top;
    this.#log.prepend(page.messages);
    if (anchor) pane.scrollTop += anchor.getBoundingClientRect().top - top;
    this.#earliest = page.more && page.messages[0].id;
  }
}
