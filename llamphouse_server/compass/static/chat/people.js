// Organizations, with their users and invitations.

import { get, path, post, send } from "../shell/api.js";
import { h } from "../shell/dom.js";
import { sentence, when } from "../shell/format.js";
import { reload, restart } from "../shell/router.js";
import { badge, button, card, code, copier, dialog, empty, field, form, heading, table, toast } from "../shell/ui.js";
import { askTitle } from "./shelf.js";

const ROLES = ["member", "admin", "owner"];

const roleOptions = (own) => ROLES.slice(0, ROLES.indexOf(own) + 1).map((role) => h("option", { value: role }, sentence(role)));

async function invite(organization, own) {
  const made = await dialog(`Invite to ${organization.name}`, (close) =>
    form(
      async (given) => close(await post("people/invitations", { ...given, organization: organization.id })),
      field("Email", h("input", { name: "email", inputmode: "email", required: true, autocomplete: "off" })),
      field("Role", h("select", { name: "role" }, roleOptions(own)), !!organization.home && "Admins and owners of this organization are operators."),
      h(".row.end", button("Cancel", () => close()), h("button.primary", "Make a link")),
    ),
  );
  if (!made) return;
  const link = new URL(`join#${made.token}`, document.baseURI).href;
  const advice = h("p.muted", "Send them this link. It works once, for seven days, and is not shown again.");
  await dialog("Invitation", (close) => [advice, code(link), h(".row.end", copier(link), button("Done", () => close(), "primary"))]);
  reload();
}

function organizationCard(organization, own, me) {
  const mayChange = (person) => own === "owner" || person.role !== "owner";
  async function change(user, changes) {
    await send("PATCH", path`people/users/${user.id}`, changes).catch((error) => toast(error.message, "bad"));
    (user.id === me ? restart : reload)();
  }
  const who = (person) => [person.name && h("p.title", person.name), h("p.muted", person.email)];
  function role(person) {
    if (person.expires_at || !mayChange(person)) return sentence(person.role);
    return h("select", { "aria-label": `Role of ${person.email}`, value: person.role, onchange: ({ target }) => change(person, { role: target.value }) }, roleOptions(own));
  }
  function state(person) {
    if (person.expires_at) return [badge("Invited", "busy"), h("span.muted", " ends ", when(person.expires_at))];
    return person.suspended ? badge("Suspended", "warn") : badge("Active", "good");
  }
  function control(person) {
    if (person.expires_at) return button("Withdraw", async () => (await send("DELETE", path`people/invitations/${person.id}`), reload()), "small");
    return person.id !== me && button(person.suspended ? "Restore" : "Suspend", () => change(person, { suspended: !person.suspended }), "small");
  }
  const columns = [["Person", who, "person"], ["Role", role], ["State", state, "wide"], [h("span.unseen", "Action"), (person) => mayChange(person) && control(person), "number"]];
  const everyone = [...organization.users, ...organization.invitations];
  return card(
    null,
    h(".row.between", h("h2", organization.name), button("Invite", () => invite(organization, own), "primary")),
    everyone.length ? table(`People of ${organization.name}`, columns, everyone) : h("p.muted", "Nobody yet. Invite its owner."),
  );
}

export async function people({ session, signal }) {
  const { role, organizations } = await get("people", {}, signal);
  const add = async () => (await askTitle("New organization", "Create", "", (name) => post("people/organizations", { name }))) && reload();
  const first = empty("No accounts yet", "Make the first with ", h("code", "llamphouse user add EMAIL"), ". From then on everyone signs in, and the API needs a key.");
  return [
    heading("People", { about: "Each person's chats are theirs alone.", actions: session.operator && role === "owner" && button("New organization", add) }),
    organizations.length ? organizations.map((each) => organizationCard(each, role, session.account?.id)) : first,
  ];
}
