// The merge as the server last described it, and the answers that are on their way there.
import { call } from "./common.js";

export const store = {
  state: null,
  files: new Map(),
  pending: new Set(), // paths whose answer is not yet scanned
  busy: "",
  changed: () => {},
  report: () => {},
};

export const isOpen = () => ["open", "staged", "refused"].includes(store.state.stage);
export const shownPath = (path) => store.files.get(path)?.shown ?? path;
export const findings = (state) => store.state.findings.filter((finding) => finding.state === state);
export const groupOf = (path) => store.state.groups.find((group) => group.files.some(([own]) => own === path));

export async function load() {
  const [files, state] = await Promise.all([call("files"), call("state")]);
  store.files = new Map(files.map(([path, shown, risk, reason]) => [path, { path, shown: shown || path, risk, reason }]));
  store.state = state;
}

let queue = Promise.resolve();

// One call at a time, in order. The server's progress is shown while it lasts.
export function send(name, body = () => ({}), label = "Scanning") {
  const done = queue.then(async () => {
    store.busy = label;
    store.changed("busy");
    const timer = setInterval(async () => {
      const stage = await call("progress").catch(() => "");
      if (store.busy && stage) store.busy = stage;
      store.changed("busy");
    }, 700);
    try {
      store.state = await call(name, body());
    } finally {
      clearInterval(timer);
      store.busy = "";
      store.changed("busy");
    }
  });
  queue = done.catch(() => {});
  return done;
}

let waiting = [];

// Answers given during a scan go together, so a quick person never waits for more than one.
export function act(action, paths = []) {
  paths.forEach((path) => store.pending.add(path));
  return new Promise((resolve) => {
    if (waiting.push({ action, paths, resolve }) === 1) sendWaiting();
  });
}

async function sendWaiting(batch) {
  const before = new Set();
  const take = () => {
    batch ??= waiting.splice(0);
    findings("veto").forEach((veto) => before.add(veto.id));
    return batch.map((item) => item.action);
  };
  const error = await send("act", take).catch((failure) => failure);
  // One answer that is refused must not take the others with it.
  if (error && batch.length > 1) return batch.forEach((item) => sendWaiting([item]));
  // The usual cause is a change that was made elsewhere.
  if (error) await send("refresh", undefined, "Reading the files").catch(() => {});
  const paths = batch.flatMap((item) => item.paths);
  paths.forEach((path) => store.pending.delete(path));
  const isReset = batch.some((item) => item.action.type === "reset");
  store.report({ error, paths, isReset, vetoes: findings("veto").filter((veto) => !before.has(veto.id)) });
  store.changed("state", paths);
  batch.forEach((item) => item.resolve(!error));
}

export const riskTone = (risk) => (risk >= 0.6 ? "bad" : risk >= 0.3 ? "warn" : "good");
