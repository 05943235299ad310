// Keeps the page up with the checkout, which an editor, a terminal or another tab may change.
import { call } from "./common.js";
import { clearNotice, notifyError } from "./notice.js";
import { inOrder, load, showBusy, store } from "./store.js";

const POLL_MS = 700;

// Takes up the state as the checkout has it now. Returns whether that differs from the one that is shown.
export function catchUp(isStale) {
  return inOrder(async () => {
    const { version } = await call(isStale ? "refresh" : "state");
    if (version === store.state?.version) return false;
    await load();
    return true;
  });
}

async function poll() {
  const { version, isStale, progress } = await call("pulse");
  if (store.busy) {
    if (progress) showBusy(progress);
    return;
  }
  if (!isStale && version === store.state.version) return;
  if (!(await catchUp(isStale))) return;
  // What it says of the last action may no longer be true.
  clearNotice();
  store.changed("state");
}

// A hidden tab asks nothing, and catches up when it is shown again.
export async function follow() {
  while (true) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (store.state.ending?.isLast) return;
    if (!document.hidden) await poll().catch(notifyError);
  }
}
