// Numbers and times as people read them. Times are Unix seconds.

import { h } from "./dom.js";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const UNITS = [["day", 86400], ["hour", 3600], ["minute", 60]];

export const count = (number) => (number < 10000 ? number.toLocaleString("en") : compact.format(number));
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function duration(seconds) {
  if (seconds == null) return "–";
  if (seconds < 1) return `${Math.round(Math.max(seconds, 0) * 1000)} ms`;
  if (seconds < 60) return `${+seconds.toFixed(1)} s`;
  return seconds < 3600 ? `${+(seconds / 60).toFixed(1)} min` : `${+(seconds / 3600).toFixed(1)} h`;
}

export function when(time) {
  const date = new Date(time * 1000);
  const ahead = time - Date.now() / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ahead) >= size) ?? [];
  const text = unit ? relative.format(Math.trunc(ahead / size), unit) : ahead > 5 ? "within a minute" : "just now";
  return h("time", { datetime: date.toISOString(), title: date.toLocaleString() }, text);
}
