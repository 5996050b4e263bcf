// Building elements. A string can only ever become text.

function build(element, classes, rest) {
  const [first] = rest;
  const properties = first?.constructor === Object ? rest.shift() : {};
  for (const name of classes) element.classList.add(name);
  for (const [name, value] of Object.entries(properties)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class") element.classList.add(...value.split(" ").filter(Boolean));
    else if (name === "style") for (const rule of Object.entries(value)) element.style.setProperty(...rule);
    else if (name !== "value") element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, rest);
  if (properties.value != null) element.value = properties.value; // A select needs its options first.
  return element;
}

// h("a.button", { href, onclick }, "text", [more]). Null and booleans are left out.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((each) => each != null && typeof each !== "boolean"));
  return element;
}

const ICONS = {
  overview: "M4 20V11M10 20V4M16 20v-6M21 20H3",
  agent: "M5 8h14v11H5zM12 8V4M9.5 13v1M14.5 13v1M2 13v2M22 13v2",
  thread: "M4 6h16M4 12h16M4 18h10",
  run: "M3 12h4l3-7 4 14 3-7h4",
  approval: "M12 3l8 3v6c0 4-3 8-8 9-5-1-8-5-8-9V6zM9 12l2 2 4-4",
  tool: "M8 8l-4 4 4 4M16 8l4 4-4 4M13 6l-2 12",
  key: "M12 15a4 4 0 1 1-8 0 4 4 0 0 1 8 0zM11 12l9-8M17 7l3 3",
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  users: "M13 8a3 3 0 1 1-6 0 3 3 0 0 1 6 0zM3 20c0-7 14-7 14 0M16 5c3 1 3 5 0 6M19 15c1 1 2 3 2 5",
  menu: "M4 7h16M4 12h16M4 17h16",
  theme: "M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10z",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  warning: "M12 4l9 16H3zM12 10v4M12 17v0",
};

// By its name above, or by a path on a grid of 24.
export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] ?? name }));
