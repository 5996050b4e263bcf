// Charts over time. The marks stretch with the card, and the labels are ordinary text.

import { fill, h, svg } from "../shell/dom.js";

const HEIGHT = 100;

function ceiling(most, whole) {
  const power = 10 ** Math.floor(Math.log10(most || 1));
  const top = [1, 2, 4, 6, 8, 10].map((each) => each * power).find((each) => each >= most);
  return whole ? Math.max(top, 2) : top;
}

function label(start, step, full) {
  const [day, time] = [{ month: "short", day: "numeric" }, { hour: "numeric", minute: "2-digit" }];
  return new Date(start * 1000).toLocaleString([], full ? { ...day, ...time } : step > 3600 ? day : time);
}

function bars(points, series, y) {
  return points.map((point, x) => {
    let below = 0;
    return series.map(({ key, color }) => {
      const [top, bottom] = [y(below + point[key]), y(below)];
      below += point[key];
      return point[key] > 0 && svg("rect", { x: x + 0.14, width: 0.72, y: top, height: bottom - top, class: color });
    });
  });
}

// A step with no runs is a gap in the line, and a point between two gaps is a dot.
function lines(points, series, y) {
  return series.map(({ key, color }) => {
    const at = (point, x) => `${x + 0.5} ${y(point[key])}`;
    const line = points.map((point, x) => (point[key] == null ? "" : `${points[x - 1]?.[key] == null ? "M" : "L"}${at(point, x)}`));
    const dots = points.map((point, x) => (point[key] == null ? "" : `M${at(point, x)}h0`));
    return [svg("path", { d: line.join(""), class: color }), svg("path.dots", { d: dots.join(""), class: color })];
  });
}

// Each of `series` is { key, name, color }. They are stacked bars, unless `asLines`.
export function chart({ title, headline, points, step, series, format, asLines }) {
  const values = (point) => series.map(({ key }) => point[key] ?? 0);
  const height = (point) => (asLines ? Math.max(...values(point)) : values(point).reduce((a, b) => a + b));
  const top = ceiling(Math.max(...points.map(height)), !asLines);
  const y = (value) => HEIGHT * (1 - value / top);
  const cursor = svg("rect.cursor", { width: 1, height: HEIGHT, x: -1 });
  const legend = h(".legend.muted", { "aria-live": "polite" });
  let shown;
  const show = (index) => {
    const point = points[(shown = index)];
    cursor.setAttribute("x", point ? index : -1);
    const entry = ({ key, name, color }) => h("span", h("i", { class: color }), name, point && h("b", format(point[key])));
    fill(legend, point && h("span", label(point.start, step, true)), (point || series.length > 1) && series.map(entry));
  };
  const onpointermove = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    show(Math.floor(((clientX - left) / width) * points.length));
  };
  const onkeydown = ({ key }) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (move) show(((shown ?? points.length) + move + points.length) % points.length);
  };
  const away = () => show();
  const about = `${title} over time. The arrow keys read each step.`;
  const plot = svg(
    "svg.plot",
    { viewBox: `0 0 ${points.length} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": about, tabindex: 0, onpointermove, onkeydown, onpointerleave: away, onblur: away },
    cursor,
    svg("path.grid", { d: [0, 0.5, 1].map((part) => `M0 ${part * HEIGHT}H${points.length}`).join("") }),
    (asLines ? lines : bars)(points, series, y),
  );
  show();
  const ticks = [0, points.length >> 1, points.length - 1].map((index) => h("span", label(points[index].start, step)));
  return h(
    "section.card.chart",
    { "aria-label": title },
    h("header", h("div", h("h2.label", title), h("p.figure", headline)), legend),
    h(".axes", h(".y", [top, top / 2, 0].map((value) => h("span", value ? format(value) : "0"))), plot, h(".x", ticks)),
  );
}
