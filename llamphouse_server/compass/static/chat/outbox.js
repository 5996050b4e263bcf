// A message on its way. It has its run's id from the start, so sending it again is harmless.

import { pause, post } from "../shell/api.js";

const PASSING = [0, 502, 503, 504];

export const newRun = () => `run_${[...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0")).join("")}`;

// A value that outlasts a refresh. Images may not fit, and are then kept only in the page.
export const kept = (name) => ({
  get: () => JSON.parse(sessionStorage.getItem(name)),
  set(value) {
    sessionStorage.removeItem(name);
    try {
      if (value) sessionStorage.setItem(name, JSON.stringify(value));
    } catch {}
  },
});

// Gives { chat, run }, or nothing if `signal` aborts while the server is away.
export async function deliver(message, unsent, signal, onConnection) {
  unsent.set(message);
  for (let wait = 250; !signal.aborted; wait = Math.min(wait * 2, 3000)) {
    try {
      const taken = await post("chat/messages", message);
      unsent.set(null);
      onConnection(true);
      return taken;
    } catch (error) {
      if (!PASSING.includes(error.status)) throw (unsent.set(null), onConnection(true), error);
    }
    onConnection(false);
    await pause(wait);
  }
}
