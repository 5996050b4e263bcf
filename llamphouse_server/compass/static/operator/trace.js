// A run and its children, drawn over time and as who called whom.

import { h, svg } from "../shell/dom.js";
import { count, duration } from "../shell/format.js";
import { runLink } from "./parts.js";

const BOX = { width: 148, height: 34, gapX: 44, gapY: 12, letters: 16 };

function rowsOf(run, family, depth) {
  const children = family.filter(({ parent }) => parent === run.id);
  // The step that called a child is drawn as that child.
  const steps = run.steps.filter(({ kind, child }) => kind !== "pass" && !children.some(({ id }) => id === child));
  const parts = [
    ...children.map((child) => rowsOf(child, family, depth + 1)),
    ...steps.map((step) => {
      const remark = step.usage ? `${count(step.usage.input)} in, ${count(step.usage.output)} out` : step.status === "done" ? "" : step.status;
      return [{ ...step, depth: depth + 1, name: step.model ?? step.name ?? step.kind, remark, failed: ["failed", "unknown"].includes(step.status) }];
    }),
  ].sort(([a], [b]) => a.started_at - b.started_at);
  const own = { kind: "run", depth, name: run.agent, started_at: run.created_at, ended_at: run.ended_at, failed: run.status === "failed" };
  return [{ ...own, href: depth ? runLink(run.id, run.owner) : null, remark: run.status === "completed" ? "" : run.status }, ...parts.flat()];
}

function spanRows(spans) {
  const parents = new Map(spans.map(({ id, parent }) => [id, parent]));
  const depthOf = (id, depth) => (parents.has(parents.get(id)) && depth < 8 ? depthOf(parents.get(id), depth + 1) : depth);
  return spans.map((span) => ({ ...span, kind: "span", depth: depthOf(span.id, 0), remark: span.service }));
}

// `least` is the fewest seconds that the width stands for, so that two can share a scale.
export function waterfall(family, spans = [], least = 0) {
  const [own, collected] = [rowsOf(family[0], family, 0), spanRows(spans)];
  const endOf = (row) => row.ended_at ?? family[0].ended_at ?? Date.now() / 1000;
  const rows = [...own, ...collected];
  const start = Math.min(...rows.map((row) => row.started_at));
  const length = Math.max(...rows.map((row) => endOf(row) - start), least, 0.001);
  const percent = (seconds) => `${(100 * seconds) / length}%`;
  const line = (row) =>
    h(
      "li",
      h("span.clipped", { style: { "padding-left": `${row.depth * 14}px` }, title: row.name }, h(row.href ? "a" : row.kind === "run" ? "b" : "span", { href: row.href }, row.name), " ", h("small.muted", row.remark)),
      h(".track", h("i", { class: `${row.failed ? "failing" : `of-${row.kind}`}${row.ended_at ? "" : " open"}`, style: { left: percent(row.started_at - start), width: percent(endOf(row) - row.started_at) } })),
      h("span.muted", duration(row.ended_at && row.ended_at - row.started_at)),
    );
  return [h("ol.waterfall", own.map(line)), collected.length > 0 && [h("h3.label", "From the collector"), h("ol.waterfall", collected.map(line))]];
}

// Equal calls from one caller are one branch, with their number.
function branch(name, kind, runs, family) {
  const children = family.filter(({ parent }) => runs.some(({ id }) => id === parent));
  const calls = runs.flatMap((run) => run.steps ?? []).filter((step) => step.kind === "tool" && !step.child);
  const grouped = (items, key, kind) => [...Map.groupBy(items, (item) => item[key])].map(([name, group]) => branch(name, kind, group, family));
  const below = kind === "agent" ? [...grouped(children, "agent", "agent"), ...grouped(calls, "name", "tool")] : [];
  return { name, kind, times: runs.length, below };
}

export function graph(family) {
  const root = branch(family[0].agent, "agent", [family[0]], family);
  if (!root.below.length) return null;
  const [shapes, words] = [[], []];
  let [leaves, width] = [0, 0];
  (function place(node, x) {
    const rows = node.below.map((each) => place(each, x + BOX.width + BOX.gapX));
    const y = rows.length ? (rows[0] + rows.at(-1)) / 2 : 1 + BOX.height / 2 + leaves++ * (BOX.height + BOX.gapY);
    const [from, to] = [x + BOX.width, x + BOX.width + BOX.gapX];
    width = Math.max(width, from + 1);
    node.below.forEach(({ name, times }, index) => {
      words.push(`${node.name} called ${name}${times > 1 ? ` ${times} times` : ""}`);
      shapes.push(svg("path", { d: `M${from} ${y}C${to - 30} ${y} ${from + 20} ${rows[index]} ${to - 1} ${rows[index]}m-5 -4l5 4l-5 4` }));
    });
    const text = node.name.length > BOX.letters ? `${node.name.slice(0, BOX.letters - 1)}…` : node.name;
    const box = svg("rect", { x, y: y - BOX.height / 2, width: BOX.width, height: BOX.height, rx: node.kind === "agent" ? 17 : 6 });
    shapes.push(svg("g", { class: `is-${node.kind}` }, svg("title", node.name), box, svg("text", { x: x + BOX.width / 2, y }, text, node.times > 1 && ` ×${node.times}`)));
    return y;
  })(root, 1);
  const height = leaves * (BOX.height + BOX.gapY) - BOX.gapY + 2;
  return h(".graph", { tabindex: 0, role: "img", "aria-label": words.join(". ") }, svg("svg", { width, height }, shapes));
}
