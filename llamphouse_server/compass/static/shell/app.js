// The frame around every page: who is looking, the navigation, and which page to draw.

import * as chat from "../chat/index.js";
import * as operator from "../operator/index.js";
import { get, operatorKey, unreachable } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { sentence } from "./format.js";
import { go, here, match, restart } from "./router.js";
import { button, empty, field, form, heading, notice } from "./ui.js";

const routes = [...operator.routes, ...chat.routes];
const main = h("main", { tabindex: -1 });
const sidebar = h("header.sidebar");
const brand = () => h("a.brand", { href: "./" }, h("img", { src: "static/icon.svg", alt: "" }), "Compass");
let session;
let leaving = new AbortController();

function switchTheme() {
  const dark = getComputedStyle(document.body).colorScheme === "dark" || (!localStorage.compassTheme && matchMedia("(prefers-color-scheme: dark)").matches);
  document.documentElement.dataset.theme = localStorage.compassTheme = dark ? "light" : "dark";
}

function showMenu(open) {
  sidebar.classList.toggle("open", open);
  sidebar.querySelector(".menu")?.setAttribute("aria-expanded", open);
}

function drawSidebar() {
  const links = [...(session.operator ? operator.links(session) : []), ...chat.links(session)];
  const workspaces = Object.entries(session.workspaces ?? {});
  const toggle = () => showMenu(!sidebar.matches(".open"));
  const onchange = (event) => location.assign(new URL(session.workspaces[event.target.value], document.baseURI));
  sidebar.hidden = !(session.operator || session.account);
  fill(
    sidebar,
    h(".row.between", brand(), h("button.menu.quiet", { "aria-label": "Menu", "aria-expanded": "false", onclick: toggle }, icon("menu"))),
    workspaces.length > 1 && h("select", { "aria-label": "Workspace", value: session.workspace, onchange }, workspaces.map(([name]) => h("option", name))),
    h("nav", { "aria-label": "Pages" }, links.map((link) => h("a", { href: link.href }, icon(link.icon), link.label, link.extra))),
    h(
      ".foot",
      [chat.account(session)],
      button([icon("theme"), "Switch theme"], switchTheme, "quiet"),
      operatorKey.get() && button([icon("leave"), "Forget key"], () => (operatorKey.set(null), restart()), "quiet"),
    ),
  );
}

async function useKey({ key }) {
  if (!/^[ -~]+$/.test(key)) throw new Error("a key has only ASCII letters, digits and signs");
  operatorKey.set(key.trim());
  const answer = await get("session").catch((error) => ({ refusal: error.message }));
  if (answer.operator) return restart();
  operatorKey.set(null);
  throw new Error(answer.refusal);
}

async function signIn() {
  const hint = ["Make one with ", h("code", "llamphouse key add NAME --operator"), "."];
  const key = h("input", { name: "key", type: "password", required: true, autocomplete: "off" });
  const account = await chat.signIn(session);
  return h(".gate.card.stack", brand(), heading("Sign in"), [account], form(useKey, field("Operator key", key, hint), h("button", { class: account ? "" : "primary" }, "Use key")));
}

const missing = (title, advice) => [heading(title), empty(advice, h("a", { href: "./" }, "Go to the start"))];

async function page(signal) {
  const route = match(routes);
  if (route?.who !== "anyone" && !(session.operator || session.account)) return signIn();
  if (!route) return missing("Not found", "There is no such page.");
  if (route.who === "operator" && !session.operator) return missing("Not for members", "Only the operator can open this page.");
  const query = Object.fromEntries(new URLSearchParams(location.search));
  const module = await route.load().catch((error) => Promise.reject(error instanceof TypeError ? unreachable() : error));
  return module[route.name]({ params: route.params, query, session, signal });
}

// A browser never asks again for a module that failed, so trying again loads the page anew.
const failed = (error) => [
  heading(error.status === 404 ? "Not found" : "This page did not load"),
  notice(sentence(error.message)),
  h(".row", button("Try again", () => location.reload())),
];

async function draw(arriving) {
  if (!session) return start();
  if (!here() && session.account && !session.operator) return go("chat", { replace: true });
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const section = here().split("/")[0] || "./";
  for (const link of sidebar.querySelectorAll("nav a")) link.ariaCurrent = link.getAttribute("href") === section ? "page" : null;
  showMenu(false);
  main.ariaBusy = "true";
  const content = await page(signal).catch((error) => error);
  if (signal.aborted) return;
  if (content?.status === 401 && session.known) return start();
  fill(main, content instanceof Error ? failed(content) : content);
  main.ariaBusy = null;
  if (!arriving) return;
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

async function start() {
  try {
    const known = session?.known;
    session = await get("session");
    if (known && !session.known) operatorKey.set(null);
  } catch (error) {
    return fill(main, failed(error));
  }
  drawSidebar();
  await draw(true);
}

if (localStorage.compassTheme) document.documentElement.dataset.theme = localStorage.compassTheme;
sidebar.hidden = true;
fill(document.body, sidebar, main, h(".toasts", { role: "status" }));
addEventListener("compass:navigate", () => draw(true));
addEventListener("compass:reload", () => draw(false));
addEventListener("compass:restart", start);
start();
