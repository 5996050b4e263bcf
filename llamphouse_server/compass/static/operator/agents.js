import { path, send, withQuery } from "../shell/api.js";
import { h } from "../shell/dom.js";
import { plural, sentence } from "../shell/format.js";
import { badge, button, card, code, disclosure, facts, field, form, heading, notice, toast } from "../shell/ui.js";
import { ask } from "./parts.js";

const KINDS = { model: "Model", python: "Python", a2a: "Remote (A2A)", acp: "Remote (ACP)" };
const APPROVALS = { always: "Needs approval", ask: "May need approval" };
const APPS_TOOLS = "An app's own tools come with each of its messages, so they are not known here. A run's receipt lists all that it had.";

export async function agents({ signal }) {
  const { agents } = await ask("agents", {}, signal);
  const tile = (agent) =>
    h(
      "a.card.tile",
      { href: path`agents/${agent.id}` },
      h(".row.between", h("h2", agent.name), badge(KINDS[agent.kind])),
      h("p.muted", agent.description || "No description."),
      h(".row", agent.grants.map((name) => badge(name === "*" ? "the app's tools" : name)), agent.warnings.length > 0 && badge(plural(agent.warnings.length, "warning"), "warn")),
    );
  return [heading("Agents", { about: "Those of this workspace. An app may bring more of its own." }), h(".gallery", agents.map(tile))];
}

export async function agent({ params, signal }) {
  const agent = await ask(path`agents/${params.id}`, {}, signal);
  const others = (ids) => (ids.length ? h(".row", ids.map((id) => h("a", { href: path`agents/${id}` }, id))) : null);
  const actions = ["Threads", "Runs"].map((name) => h("a.button", { href: withQuery(name.toLowerCase(), { agent: agent.id }) }, name));
  return [
    heading(agent.name, { about: agent.description, back: ["agents", "Agents"], actions }),
    agent.warnings.map((warning) => notice(sentence(warning), "warn")),
    card(null, facts([["Id", h("code", agent.id)], ["Kind", KINDS[agent.kind]], ["Model", agent.model], ["Permission", agent.permission], ["Delegates to", others(agent.delegates)], ["Hands over to", others(agent.handover)]])),
    agent.params?.length > 0 && card("Config", configForm(agent)),
    agent.instructions ? card("Instructions", code(agent.instructions)) : null,
    card("Tools", toolList(agent.tools), agent.grants.length ? h("p.muted", APPS_TOOLS) : !agent.tools.length && h("p.muted", "It has none.")),
  ];
}

export const toolList = (tools) =>
  tools.map(({ name, description, approval, parameters }) =>
    disclosure([h("code", name), " ", APPROVALS[approval] && badge(APPROVALS[approval], "warn"), " ", h("span.muted", description)], () => code(parameters)),
  );

// A parameter's control, and how to read and to write its value.
function control(param) {
  const by = (element, property, read = (value) => value, write = read) => ({ element, read: () => read(element[property]), write: (value) => (element[property] = write(value)) });
  const { type, min, max, options, max_length: maxlength } = param;
  if (type === "boolean") return by(h("input", { type: "checkbox" }), "checked");
  // `step` is only a hint, and the browser would refuse any value off it.
  if (type === "number") return by(h("input", { type: "number", min, max, step: "any", required: true }), "valueAsNumber");
  if (type !== "select") return by(type === "prompt" ? h("textarea", { rows: 6, maxlength }) : h("textarea", { rows: 1, maxlength }), "value");
  const select = h("select", options.map((option) => h("option", String(option))));
  return by(select, "selectedIndex", (index) => options[index], (value) => options.indexOf(value));
}

function configForm({ id, params, config }) {
  const controls = params.map((param) => ({ param, ...control(param) }));
  const show = (values) => controls.forEach(({ param, write }) => write(values[param.key]));
  const store = async (values) => {
    show((await send("PUT", path`operator/agents/${id}/config`, values)).config);
    toast("saved; the next run uses it");
  };
  // What equals its default is left out, and so follows the code when that changes.
  const changed = () => controls.filter(({ param, read }) => read() !== param.default).map(({ param, read }) => [param.key, read()]);
  const hint = ({ description, variables }) => [description, variables?.length && `Variables: ${variables.join(", ")}`].filter(Boolean).join(" · ");
  show(config);
  return form(
    () => store(Object.fromEntries(changed())),
    h(".settings", controls.map(({ param, element }) => field(param.label, element, hint(param)))),
    h(".row", h("button.primary", "Save"), button("Restore defaults", () => store({}))),
  );
}
