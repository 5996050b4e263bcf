// Markdown to elements. HTML in it stays text, and an image is only ever a link.

import { h } from "./dom.js";
import { code, copier } from "./ui.js";

const DEEPEST = 12;
const FENCE = /^( *)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)/;
const HEADING = /^ {0,3}(#{1,6}) +(.*)/;
const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( {0,3})([-*+]|\d{1,9}[.)]) +/;
// Every repeat is bounded, so that no text takes quadratic time.
const INLINE = new RegExp(
  [
    /\\(?<escaped>[!-/:-@[-`{-~])/,
    /(?<ticks>`{1,3})(?<span>[^`].{0,2000}?)\k<ticks>(?!`)/,
    /(?<image>!?)\[(?<label>[^[\]]{0,500})\]\((?<target>(?:[^\s()]|\([^\s()]{0,200}\)){1,2000})(?: "[^"]{0,200}")?\)/,
    /(?<bare>https?:\/\/[^\s<>"]{0,2000}[^\s<>".,;:!?')\]*])/,
    /\*\*\*(?<both>[^\s*][^*]{0,1000})\*\*\*/,
    /\*\*(?<strong>[^\s*].{0,1000}?\*?)\*\*/,
    /~~(?<struck>[^\s~][^~]{0,1000})~~/,
    /\*(?<starred>[^\s*][^*]{0,1000})(?<!\s)\*/,
    /(?<![\p{L}\p{N}_])_(?<lined>[^\s_][^_]{0,1000})_(?![\p{L}\p{N}_])/u,
  ].map((part) => part.source).join("|"),
  "gu",
);

export const markdown = (text) => blocks(text.replaceAll("\r\n", "\n").split("\n"), 0);

function link(target, label) {
  if (!/^(https?:\/\/|mailto:)/i.test(target)) return label;
  return h("a", { href: target, title: target, target: "_blank", rel: "noopener noreferrer" }, label);
}

function inline(text, depth = 0) {
  if (depth > DEEPEST) return text;
  const nodes = [];
  let from = 0;
  for (const found of text.matchAll(INLINE)) {
    nodes.push(text.slice(from, found.index), span(found.groups, (inner) => inline(inner, depth + 1)));
    from = found.index + found[0].length;
  }
  return [nodes, text.slice(from)];
}

function span(found, inner) {
  if (found.escaped) return found.escaped;
  if (found.span) return h("code", found.span);
  if (found.image) return link(found.target, `Image: ${found.label || found.target}`);
  if (found.target) return link(found.target, /^https?:/.test(found.label) ? found.label : inner(found.label || found.target));
  if (found.bare) return link(found.bare, found.bare);
  if (found.both) return h("strong", h("em", inner(found.both)));
  if (found.strong) return h("strong", inner(found.strong));
  return found.struck ? h("s", inner(found.struck)) : h("em", inner(found.starred ?? found.lined));
}

const indentOf = (line) => line.search(/[^ ]|$/);
const cellsOf = (line) => line.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll("\\|", "|"));
const startsTable = (lines, at) => lines[at].includes("|") && lines[at + 1]?.includes("|") && cellsOf(lines[at + 1]).every((cell) => /^:?-+:?$/.test(cell));
const startsBlock = (lines, at) => [FENCE, HEADING, RULE, QUOTE, ITEM].some((start) => start.test(lines[at])) || startsTable(lines, at);

function endOf(lines, from, goesOn) {
  while (from < lines.length && goesOn(lines[from], from)) from++;
  return from;
}

function blocks(lines, depth) {
  if (depth > DEEPEST) return [h("p", lines.join("\n"))];
  const nodes = [];
  for (let at = 0, node; (at = endOf(lines, at, (line) => !line.trim())) < lines.length; nodes.push(node)) {
    [node, at] = block(lines, at, depth);
  }
  return nodes;
}

// The block that starts at a line, and the line after it.
function block(lines, at, depth) {
  const first = lines[at];
  let found;
  if ((found = FENCE.exec(first))) return fenced(lines, at, found);
  if ((found = HEADING.exec(first))) return [h(`h${Math.min(found[1].length + 1, 6)}`, inline(found[2])), at + 1];
  if (RULE.test(first)) return [h("hr"), at + 1];
  if (ITEM.test(first)) return list(lines, at, depth);
  if (startsTable(lines, at)) return grid(lines, at);
  if (QUOTE.test(first)) {
    const end = endOf(lines, at, (line) => QUOTE.test(line));
    return [h("blockquote", blocks(lines.slice(at, end).map((line) => line.replace(QUOTE, "")), depth + 1)), end];
  }
  const end = endOf(lines, at + 1, (line, index) => line.trim() && !startsBlock(lines, index));
  return [h("p", inline(lines.slice(at, end).join("\n"))), end];
}

function fenced(lines, at, [, indent, fence, language]) {
  const end = endOf(lines, at + 1, (line) => !(line.trim().startsWith(fence) && /^[`~]+$/.test(line.trim())));
  const text = lines.slice(at + 1, end).map((line) => line.slice(Math.min(indent.length, indentOf(line)))).join("\n");
  return [h(".fenced", h(".row.between", h("span.muted", language), copier(text)), code(text)), end + 1];
}

function list(lines, at, depth) {
  const start = parseInt(ITEM.exec(lines[at])[2]);
  const items = [];
  for (let found; (found = ITEM.exec(lines[at] ?? "")) && isNaN(parseInt(found[2])) === isNaN(start); ) {
    const end = endOf(lines, at + 1, (line) => !line.trim() || indentOf(line) >= found[1].length + 2);
    const rest = lines.slice(at + 1, end).map((line) => line.slice(Math.min(found[0].length, indentOf(line))));
    items.push(h("li", blocks([lines[at].slice(found[0].length), ...rest], depth + 1)));
    at = end;
  }
  return [isNaN(start) ? h("ul", items) : h("ol", { start }, items), at];
}

function grid(lines, at) {
  const end = endOf(lines, at + 2, (line) => line.includes("|"));
  const sides = cellsOf(lines[at + 1]).map((cell) => (cell.endsWith(":") ? (cell.startsWith(":") ? "center" : "end") : "start"));
  const row = (tag, line) => h("tr", cellsOf(line).map((cell, index) => h(tag, { style: { "text-align": sides[index] ?? "start" } }, inline(cell))));
  const body = h("tbody", lines.slice(at + 2, end).map((line) => row("td", line)));
  return [h(".scroller", { tabindex: 0 }, h("table", h("thead", row("th", lines[at])), body)), end];
}
