// Showing a run in a transcript as it goes on, through its waits, to its end.

import { follow, path, pause, withQuery } from "../shell/api.js";

const WAITS = ["approval", "requires_action", "question"];

export async function watch(transcript, id, owner, signal, moved) {
  const address = withQuery(path`operator/runs/${id}/events`, { owner });
  for (let after = 0; !signal.aborted; await pause(1000)) {
    for await (const event of follow(address, { after, signal })) {
      if (event.seq <= after) continue; // A waiting run repeats its `done`.
      after = event.seq;
      transcript.apply(event);
      if (event.kind !== "delta") moved();
      if (event.kind === "done" && !WAITS.includes(event.data.stopped)) return;
    }
  }
}
