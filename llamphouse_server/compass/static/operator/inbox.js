import { path, post } from "../shell/api.js";
import { h } from "../shell/dom.js";
import { count, plural, sentence, when } from "../shell/format.js";
import { reload } from "../shell/router.js";
import { approvalCard, unmasked } from "../shell/transcript.js";
import { badge, button, card, code, disclosure, empty, facts, heading, notice, toast } from "../shell/ui.js";
import { ask, decider, live, runLink, shortId } from "./parts.js";

const TONES = { approved: "good", new: "warn", changed: "warn", invalid: "bad" };

export async function approvals({ signal }) {
  // A card never moves by itself, or a click meant for one call could approve another.
  const list = h(".stack");
  const cards = new Map();
  const decideShared = async ({ id }, approved) => {
    await post(path`operator/shared-approvals/${id}`, { approved });
    toast(approved ? "approved" : "denied");
  };
  const sharedCard = (question) => approvalCard(question, decideShared, facts([["Asked by", unmasked(question.member)], ["Agent", question.agent], ["Runs on", "This host"]]));
  const ownedCard = (question) => {
    const { owner, run, agent, child, person, expires_at, needs_operator } = question;
    const about = facts([["Agent", child ?? agent], ["Run", h("a", { href: runLink(run, owner) }, shortId(run))], ["Owner", owner], ["Person", person], ["Runs on", needs_operator ? "This host" : "Its app"], ["Expires", when(expires_at)]]);
    return approvalCard(question, decider(owner), about);
  };
  const add = (question) => cards.set(question.id, list.appendChild(question.owner ? ownedCard(question) : sharedCard(question)));
  const draw = ({ approvals, more, members }) => {
    approvals.filter(({ id }) => !cards.has(id)).forEach(add);
    for (const [id, element] of cards) {
      for (const control of element.querySelectorAll("button")) control.disabled = !approvals.some((each) => each.id === id);
    }
    return [
      cards.size ? list : empty("Nothing to approve", "A call that needs a person's word waits here."),
      more > 0 && h("p.muted", `${count(more)} more will follow these.`),
      members > 0 && h("p.muted", `Members have ${plural(members, "approval")} waiting in their own chats. One appears here when its member asks for an operator.`),
    ];
  };
  return [heading("Approvals"), await live(signal, () => ask("approvals", {}, signal), draw, () => 1500)];
}

export async function toolFiles({ signal }) {
  const { files } = await ask("tool-files", {}, signal);
  return [
    heading("Tool files", { about: "A file runs only in the exact content that was approved." }),
    files.length ? files.map(toolFile) : empty("No tool files", "A Python file in ", h("code", ".lampson/tools/"), " appears here for review."),
  ];
}

function toolFile({ name, status, sha256, source, requires, problem }) {
  const title = [h("code", `${name}.py`), " ", badge(sentence(status), TONES[status])];
  if (problem) return card(title, notice(problem));
  const listed = (items) => unmasked(items.join(", ")) || "Nothing";
  const text = () => h(".source", code(unmasked(source)));
  const approve = async () => {
    await post(path`operator/tool-files/${name}`, { sha256 });
    toast(`approved ${name}`);
    reload();
  };
  return card(
    title,
    facts([["Reads", listed(requires.read)], ["Writes", listed(requires.write)], ["Network", requires.network ? "Yes" : "No"], ["Variables", listed(requires.env)], ["SHA-256", h("code", { title: sha256 }, sha256.slice(0, 16))]]),
    status === "approved" ? disclosure("Source", text) : [text(), h(".row", button(`Approve ${name}`, approve, "primary"))],
  );
}
