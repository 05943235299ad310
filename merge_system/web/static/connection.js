// Calls to the server. Once `stayConnected` is called, they outlast its restart.
import { saveKey, sign } from "./key.js";

const RETRY_MS = 1000;

let token = new URLSearchParams(location.search).get("token");
let onStatus = null;
let reconnecting = null;

// Returns null where merge does not answer, or does not accept the token.
async function post(name, body, headers) {
  try {
    const response = await fetch(`/api/${name}`, { method: "POST", headers, body: JSON.stringify(body) });
    if (response.status === 403 || response.headers.get("X-Served-By") !== "merge") return null;
    return { ok: response.ok, answer: await response.json() };
  } catch {
    return null;
  }
}

// While the server is away, the call waits and is then made again. With `once`, it fails instead.
export async function call(name, body = {}, { once = false } = {}) {
  while (true) {
    if (reconnecting && once) break;
    await reconnecting;
    const reply = await post(name, body, { "X-Token": token });
    if (reply?.ok) return reply.answer;
    if (reply) throw new Error(reply.answer.error);
    if (!onStatus) break;
    reconnecting ??= reconnect();
  }
  throw new Error("merge is no longer running. Start it again in the terminal.");
}

// `listener` gets "connected", "away", or "replaced" where another merge has the port.
export async function stayConnected(listener) {
  const key = await call("key");
  onStatus = listener;
  // A browser that stores nothing for sites works too, but cannot rejoin.
  await saveKey(key).catch(() => {});
}

// Nothing but a random challenge is sent until the server has proved that it holds the key.
export async function rejoin() {
  const challenge = crypto.randomUUID();
  const reply = await post("hello", { challenge });
  if (!reply?.ok) return "away";
  const { salt, proof } = reply.answer;
  const expected = await sign(`proof ${salt} ${challenge}`).catch(() => null);
  if (expected === null || proof !== expected) return "replaced";
  token = await sign(`token ${salt}`);
  history.replaceState(history.state, "", `/?token=${token}${location.hash}`);
  return "connected";
}

async function reconnect() {
  let status = "away";
  while (status !== "connected") {
    onStatus(status);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    status = await rejoin();
  }
  reconnecting = null;
  onStatus(status);
}
