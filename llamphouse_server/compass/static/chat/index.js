// What the chat and the accounts add to the shell.

import { get, post } from "../shell/api.js";
import { h, icon } from "../shell/dom.js";
import { restart } from "../shell/router.js";
import { button, field, form } from "../shell/ui.js";
import { ICONS } from "./icons.js";

export const routes = [
  ["chat", "viewer", () => import("./conversation.js"), "conversation"],
  ["c/:id", "viewer", () => import("./conversation.js"), "conversation"],
  ["chats", "viewer", () => import("./browse.js"), "search"],
  ["projects/:id", "viewer", () => import("./browse.js"), "project"],
  ["knowledge", "viewer", () => import("./knowledge.js"), "knowledge"],
  ["account", "viewer", () => import("./account.js"), "account"],
  ["people", "viewer", () => import("./people.js"), "people"],
  ["join", "anyone", () => import("./account.js"), "join"],
];

export const links = (session) => [
  ...(session.operator || session.account?.role !== "member" ? [{ href: "people", label: "People", icon: "users" }] : []),
  { href: "chat", label: "New chat", icon: "chat" },
  { href: "chats", label: "Search chats", icon: ICONS.search },
  { href: "knowledge", label: "Knowledge", icon: ICONS.book },
];

// A whole new page, so that nothing of this user's stays in memory for the next.
async function signOut() {
  await post("sign-out");
  sessionStorage.clear();
  location.assign(document.baseURI);
}

export const account = ({ account }) =>
  account && [
    h("a.button.quiet.me", { href: "account" }, icon(ICONS.person), h("span.clipped", account.name)),
    button([icon("leave"), "Sign out"], signOut, "quiet"),
  ];

export async function signIn() {
  if (!(await get("sign-in")).accounts) return null;
  return form(
    async (given) => (await post("sign-in", given), restart()),
    field("Email", h("input", { name: "email", inputmode: "email", autocomplete: "username", autocapitalize: "none", required: true, autofocus: true })),
    field("Password", h("input", { name: "password", type: "password", autocomplete: "current-password", required: true })),
    h("button.primary", "Sign in"),
  );
}
