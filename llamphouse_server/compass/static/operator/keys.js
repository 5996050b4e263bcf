import { operatorKey, path, post, send } from "../shell/api.js";
import { h } from "../shell/dom.js";
import { count, when } from "../shell/format.js";
import { restart } from "../shell/router.js";
import { badge, button, code, confirm, copier, dialog, empty, field, form, heading, notice, table } from "../shell/ui.js";
import { ask } from "./parts.js";

const words = (text) => (text.trim() ? text.trim().split(/[\s,]+/).filter(Boolean) : null);

export async function keys({ session, signal }) {
  const { keys, own, keyless } = await ask("keys", {}, signal);
  const remover = (key) => async () => {
    const consequence = key.id === own ? "You are signed in with it, and will be signed out." : "It stops working at once. Its owner's threads stay.";
    if (!(await confirm(`Remove ${key.name}?`, consequence, "Remove key"))) return;
    await send("DELETE", path`operator/keys/${key.id}`);
    restart();
  };
  const columns = [
    ["Name", (key) => [h("b", key.name), " ", key.operator && badge("Operator", "busy")]],
    ["Owner", (key) => key.owner, "named"],
    ["Agents", (key) => key.agents?.join(", ") ?? "All", "wide"],
    ["Callbacks", (key) => key.callbacks.join(", ") || "None", "wide"],
    ["A minute", (key) => count(key.per_minute), "number wide"],
    ["Made", (key) => when(key.created_at), "number wide"],
    [h("span.unseen", "Actions"), (key) => button("Remove", remover(key), "quiet small"), "number"],
  ];
  return [
    heading("Keys", { about: "Each key reaches only its owner's threads.", actions: button("New key", () => make(keyless, session), "primary") }),
    keys.length ? table("Keys", columns, keys) : empty("No keys", keyless ? "Until there is one, the API serves callers without a key." : "Make one for each app that calls this server."),
  ];
}

async function make(first, session) {
  const locksOut = first && !session.account;
  const input = (name, options) => h("input", { name, autocomplete: "off", ...options });
  const made = await dialog("New key", (close) =>
    form(
      async ({ name, owner, agents, callbacks, rate, operator }) =>
        close(await post("operator/keys", { name, owner: owner || null, agents: words(agents), callbacks: words(callbacks), per_minute: rate ? Number(rate) : null, operator: Boolean(operator) })),
      first && notice(`After the first key, every caller needs one.${locksOut ? " Make it an operator's key to stay signed in here." : ""}`, "warn"),
      field("Name", input("name", { required: true })),
      field("Owner", input("owner"), "Whose threads it reaches: its name if empty, or “local” for those made without a key."),
      field("Agents", input("agents", { placeholder: "All" })),
      field("Callback addresses", input("callbacks", { placeholder: "None" })),
      field("Requests a minute", input("rate", { type: "number", min: 1, placeholder: "6000" })),
      h("label.row", input("operator", { type: "checkbox", checked: locksOut }), "Operator: opens these pages"),
      h(".row.end", button("Cancel", () => close()), h("button.primary", "Make key")),
    ),
  );
  if (!made) return;
  if (locksOut && made.operator) operatorKey.set(made.key);
  const secret = (label, text) => h("div", h(".row.between", h("span.label", label), copier(text)), code(text));
  await dialog(`The key ${made.name}`, (close) => [
    h("p.muted", "Copy these now. Neither is shown again."),
    secret("Key", made.key),
    secret("Signing secret", made.secret),
    h(".row.end", button("Done", () => close(), "primary")),
  ]);
  restart();
}
