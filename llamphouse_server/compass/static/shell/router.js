// Addresses below Compass's own. Links are plain and relative: h("a", { href: "runs" }).
//
// A route is [pattern, who, load, name]: "runs/:owner/:id"; "anyone", "viewer" or "operator";
// () => import(...); and the name of the exported page. A page is an async function of
// { params, query, session, signal } that gives its nodes. `signal` aborts when the page is left.

const root = new URL(document.baseURI).pathname;

export const here = () => location.pathname.slice(root.length).replace(/\/$/, "");

export function go(address, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", new URL(address, document.baseURI));
  dispatchEvent(new Event("compass:navigate"));
}

// Draw this page again.
export const reload = () => dispatchEvent(new Event("compass:reload"));

// Ask who is looking, and draw everything again. For after signing in or out.
export const restart = () => dispatchEvent(new Event("compass:restart"));

export function match(routes) {
  const segments = here().split("/");
  for (const [pattern, who, load, name] of routes) {
    const wanted = pattern.split("/");
    if (wanted.length !== segments.length) continue;
    if (!wanted.every((part, index) => part.startsWith(":") || part === segments[index])) continue;
    const named = wanted.flatMap((part, index) => (part.startsWith(":") ? [[part.slice(1), decodeURIComponent(segments[index])]] : []));
    return { who, load, name, params: Object.fromEntries(named) };
  }
}

addEventListener("popstate", () => dispatchEvent(new Event("compass:navigate")));

addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  const plain = !(event.defaultPrevented || event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  if (!link || !plain || link.hasAttribute("target") || link.hasAttribute("download")) return;
  const address = new URL(link.getAttribute("href"), document.baseURI).href;
  if (!address.startsWith(document.baseURI)) return;
  event.preventDefault();
  go(address);
});
