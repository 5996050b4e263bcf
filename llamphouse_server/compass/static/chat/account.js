// Joining by an invitation, and a user's own password and sessions.

import { get, path, post, send } from "../shell/api.js";
import { h } from "../shell/dom.js";
import { sentence, when } from "../shell/format.js";
import { reload } from "../shell/router.js";
import { badge, button, card, field, form, heading, notice, table, toast } from "../shell/ui.js";
import { showShelf } from "./shelf.js";

const BROWSERS = { Edg: "Edge", Firefox: "Firefox", Chrome: "Chrome", Safari: "Safari" };
const SYSTEMS = { Android: "Android", iPhone: "iPhone", iPad: "iPad", Windows: "Windows", Mac: "macOS", Linux: "Linux" };

const among = (names, agent) => Object.entries(names).find(([sign]) => agent.includes(sign))?.[1];
const device = (agent) => [among(BROWSERS, agent) ?? "Unknown browser", among(SYSTEMS, agent)].filter(Boolean).join(" on ");
const newPassword = (label) => field(label, h("input", { name: "password", type: "password", autocomplete: "new-password", minlength: 8, required: true }), "At least 8 characters.");
// It tells a password manager whose password this is.
const username = (value, hidden) => h("input", { value, readonly: true, autocomplete: "username", hidden });

// The token is in the fragment, which reaches no log.
export async function join() {
  const token = location.hash.slice(1);
  const invited = await post("invitation", { token }).catch((error) => error);
  if (invited instanceof Error) return h(".gate.card", heading("Invitation"), notice(sentence(invited.message)), h("a", { href: "./" }, "Sign in"));
  return h(
    ".gate.card",
    heading(`Join ${invited.organization}`, { about: `You are invited as ${invited.role === "member" ? "a" : "an"} ${invited.role}.` }),
    form(
      async (given) => (await post("join", { ...given, token }), location.replace(new URL("chat", document.baseURI))),
      field("Email", username(invited.email)),
      field("Name", h("input", { name: "name", autocomplete: "name", maxlength: 100, required: true, autofocus: true })),
      newPassword("Password"),
      h("button.primary", "Create account"),
    ),
  );
}

export async function account({ session, signal }) {
  const [{ current, sessions }] = await Promise.all([get("account/sessions", {}, signal), showShelf(signal)]);
  const revoke = ({ id }) => button("Revoke", async () => (await send("DELETE", path`account/sessions/${id}`), reload()), "small");
  const columns = [
    ["Browser", (each) => device(each.browser)],
    ["Signed in", (each) => when(each.created_at), "wide"],
    ["Last seen", (each) => when(each.seen_at)],
    [h("span.unseen", "Action"), (each) => (each.id === current ? badge("This one", "good") : revoke(each)), "number"],
  ];
  const change = form(
    async (given) => (await post("account/password", given), toast("the password is changed, and your other sessions have ended"), reload()),
    username(session.account.email, true),
    field("Current password", h("input", { name: "current", type: "password", autocomplete: "current-password", required: true })),
    newPassword("New password"),
    h(".row", h("button.primary", "Change password")),
  );
  const { name, email, role } = session.account;
  return h(".sheet", heading(name, { about: `${email} · ${role}` }), card("Password", change), card("Sessions", table("Sessions", columns, sessions)));
}
