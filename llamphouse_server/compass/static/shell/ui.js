// The parts that pages are made of. Their looks are in shell.css.

import { h, icon } from "./dom.js";
import { sentence } from "./format.js";

// Also names the browser's tab. `back` is [href, label].
export function heading(title, { about, actions, back } = {}) {
  document.title = `${title} · Compass`;
  return h(
    "header.heading",
    h("div", back && h("a.back", { href: back[0] }, `← ${back[1]}`), h("h1", title), about && h("p.muted", about)),
    actions && h(".row", actions),
  );
}

export const card = (title, ...content) => h("section.card", title && h("h2", title), content);
export const empty = (title, ...advice) => h(".empty", h("p.title", title), h("p.muted", advice));

// A tone is "good", "bad", "warn" or "busy".
export const badge = (text, tone) => h("span.badge", { class: tone }, text);
export const notice = (text, tone = "bad") => h("p.notice", { class: tone, role: tone === "bad" ? "alert" : null }, icon("warning"), h("span", text));

export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small.muted", hint));

// [[term, value], ...]. Those with no value are left out.
export const facts = (pairs) =>
  h("dl.facts", pairs.filter(([, value]) => value != null && value !== "").map(([term, value]) => h("div", h("dt", term), h("dd", value))));

// A string as it is, and anything else as JSON.
export const code = (value) => h("pre", { tabindex: 0 }, h("code", typeof value === "string" ? value : JSON.stringify(value, null, 2)));

// The content is made when it is first opened.
export function disclosure(summary, content) {
  const details = h("details", h("summary", summary));
  details.addEventListener("toggle", () => details.append(h(".disclosed", content())), { once: true });
  return details;
}

// Each column is [title, row => nodes, class]. The class "wide" hides it on a phone.
export const table = (label, columns, rows) =>
  h(
    ".scroller",
    { role: "region", "aria-label": label, tabindex: 0 },
    h(
      "table",
      h("thead", h("tr", columns.map(([title, , kind]) => h("th", { scope: "col", class: kind }, title)))),
      h("tbody", rows.map((row) => h("tr", columns.map(([, cell, kind]) => h("td", { class: kind }, [cell(row)]))))),
    ),
  );

export function toast(text, tone) {
  const note = h(".toast", { class: tone }, sentence(text));
  document.querySelector(".toasts").append(note);
  setTimeout(() => note.remove(), tone === "bad" ? 8000 : 3000);
}

// An event handler that runs once at a time, and shows its failure.
export function action(work) {
  return async (event) => {
    const control = event.currentTarget;
    event.preventDefault();
    if (control.ariaBusy) return;
    control.ariaBusy = "true";
    control.querySelector(":scope > .notice.failure")?.remove();
    try {
      await work(event);
    } catch (error) {
      if (control.tagName !== "FORM") return toast(error.message, "bad");
      control.append(notice(sentence(error.message)));
      control.lastChild.classList.add("failure");
    } finally {
      control.ariaBusy = null;
    }
  };
}

export const button = (label, work, kind) => h("button", { type: "button", class: kind, onclick: action(work) }, label);

// `submit` is given the named controls' values.
export const form = (submit, ...content) =>
  h("form.stack", { onsubmit: action((event) => submit(Object.fromEntries(new FormData(event.target)), event.target)) }, content);

// `content` is given a function that closes the dialog. The promise has what that was called with.
export function dialog(title, content) {
  return new Promise((resolve) => {
    let answer;
    const close = (value) => ((answer = value), element.close());
    const onclose = () => (element.remove(), resolve(answer));
    const element = h("dialog", { "aria-label": title, onclose }, h(".stack", h("h2", title), content(close)));
    document.body.append(element);
    element.showModal();
  });
}

export const confirm = (title, consequence, verb) =>
  dialog(title, (close) => [
    h("p.muted", consequence),
    h(".row.end", button("Keep", () => close(false)), button(verb, () => close(true), "danger")),
  ]);

export const copier = (text) => button("Copy", () => navigator.clipboard.writeText(text).then(() => toast("copied")), "quiet small");
