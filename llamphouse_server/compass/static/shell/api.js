// Talking to the server. Paths are below Compass's `api/`.

// A key stays with this origin, where a cookie would go to every port of the host.
const KEY = `compass key ${document.baseURI}`;

export const operatorKey = {
  get: () => localStorage.getItem(KEY),
  set: (key) => (key ? localStorage.setItem(KEY, key) : localStorage.removeItem(KEY)),
};

export class Failure extends Error {
  // The status is 0 if the server was not reached.
  constructor(message, status, code) {
    super(message);
    Object.assign(this, { status, code });
  }
}

export const unreachable = () => new Failure("the server cannot be reached; is it running?", 0);

// path`runs/${id}` encodes each value.
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export function withQuery(address, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return given.length ? `${address}${address.includes("?") ? "&" : "?"}${new URLSearchParams(given)}` : address;
}

export async function request(method, address, body, signal) {
  const headers = { "x-compass": "1" };
  if (operatorKey.get()) headers.authorization = `Bearer ${operatorKey.get()}`;
  if (body !== undefined) headers["content-type"] = "application/json";
  const response = await fetch(`api/${address}`, { method, headers, body: JSON.stringify(body), signal }).catch((error) => {
    throw signal?.aborted ? error : unreachable();
  });
  if (response.ok) return response;
  const { error, code } = await response.json().catch(() => ({}));
  throw new Failure(error ?? `the server answered ${response.status}`, response.status, code);
}

export const send = async (...asked) => (await request(...asked)).json();
export const get = (address, query, signal) => send("GET", withQuery(address, query), undefined, signal);
export const post = (address, body = {}) => send("POST", address, body);

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

async function* framesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  try {
    for (let piece; !(piece = await reader.read()).done; ) {
      const lines = (rest + piece.value).split("\n");
      rest = lines.pop();
      for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice(5));
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

// A run's events up to `done`, going on from the last one whenever the connection drops.
// It ends quietly when `signal` aborts. `onConnection` is told true or false.
export async function* follow(address, { after = 0, signal, onConnection } = {}) {
  for (let wait = 250; !signal?.aborted; wait = Math.min(wait * 2, 3000)) {
    try {
      const response = await request("GET", withQuery(address, { after }), undefined, signal);
      onConnection?.(true);
      for await (const event of framesOf(response)) {
        if (event.status) throw new Failure(event.error, event.status, event.code);
        [after, wait] = [Math.max(after, event.seq), 250];
        yield event;
        if (event.kind === "done") return;
      }
    } catch (error) {
      if (signal?.aborted) return;
      if (error.status && ![429, 502, 503, 504].includes(error.status)) throw error;
    }
    onConnection?.(false);
    await pause(wait);
  }
}
