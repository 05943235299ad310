// The merge as the server last described it, and the answers that are on their way there.
import { call } from "./common.js";

export const store = {
  state: null,
  files: new Map(),
  pending: new Set(), // paths whose answer is not yet scanned
  busy: "", // what the server is doing for this tab
  connection: "connected",
  // `what` is "busy", "queue" or "state". With "state", `paths` are the only files that changed, if that is known.
  changed: (what, paths) => {},
  // Tells the person what came of some actions. `before` is the state in which they were sent.
  report: ({ actions, paths, before, error }) => {},
};

export const isOpen = () => !store.state.ending && ["open", "staged", "refused"].includes(store.state.stage);
export const isIdle = () => !store.busy && store.pending.size === 0 && store.connection === "connected";
export const shownPath = (path) => store.files.get(path)?.shown ?? path;
export const groupOf = (path) => store.state.groups.find((group) => group.files.some(([own]) => own === path));
export const findings = (kind, state = store.state) => state.findings.filter((finding) => finding.state === kind);
export const openPaths = (state = store.state) => state.groups.flatMap((group) => group.files.map(([path]) => path));

export function riskTone(risk) {
  const { risky, required } = store.state.thresholds;
  if (risk >= required) return "bad";
  return risk >= risky ? "warn" : "good";
}

export async function load() {
  const [files, state] = await Promise.all([call("files"), call("state")]);
  store.files = new Map(files.map(([path, shown, risk, reason]) => [path, { path, shown: shown || path, risk, reason }]));
  store.state = state;
}

let queue = Promise.resolve();

// Runs `job` after those before it, so that an older state never replaces a newer one.
export function inOrder(job) {
  const done = queue.then(job);
  queue = done.catch(() => {});
  return done;
}

export function showBusy(label) {
  store.busy = label;
  store.changed("busy");
}

// Runs `job` in order, with `label` in the bar at the top meanwhile.
export function whileBusy(label, job) {
  return inOrder(async () => {
    showBusy(label);
    try {
      await job();
    } finally {
      showBusy("");
    }
  });
}

const waiting = [];

// Resolves to whether the action was carried out. Those given during a scan go together, so that a quick person
// never waits for more than one scan.
export function act(action, paths = []) {
  for (const path of paths) store.pending.add(path);
  return new Promise((resolve) => {
    waiting.push({ action, paths, resolve });
    if (waiting.length === 1) whileBusy("Scanning", () => sendBatch(waiting.splice(0)));
  });
}

async function sendBatch(batch) {
  const before = store.state;
  const actions = batch.map((item) => item.action);
  let error = null;
  try {
    store.state = await call("act", actions);
  } catch (failure) {
    error = failure;
  }
  if (error && batch.length > 1) {
    // One answer that is refused must not take the others with it.
    for (const item of batch) await sendBatch([item]);
    return;
  }
  // The usual cause is a change that was made elsewhere.
  if (error) store.state = await call("refresh").catch(() => before);
  const paths = batch.flatMap((item) => item.paths);
  for (const path of paths) store.pending.delete(path);
  store.report({ actions, paths, before, error });
  store.changed("state", error ? undefined : paths);
  for (const item of batch) item.resolve(!error);
}
