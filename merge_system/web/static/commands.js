// What is done to the merge as a whole: planning, beginning, committing and abandoning it.
import { $, call } from "./common.js";
import { keepAll, loadEditors, unsavedEditors } from "./editor.js";
import { open } from "./navigation.js";
import { clearNotice, notifyError } from "./notice.js";
import { load, store, whileBusy } from "./store.js";

// After a commit the server has stopped, so the other tabs can learn of it only from the one that made it.
const otherTabs = new BroadcastChannel("ending");

otherTabs.onmessage = (event) => {
  store.state = event.data;
  store.changed("state");
};

// None of these waits for a server that is away: it would happen at a time that nobody chose.
async function run(name, label) {
  clearNotice();
  await whileBusy(label, async () => {
    const state = await call(name, {}, { once: true });
    if (!state.ending?.isLast) return load();
    store.state = state;
    otherTabs.postMessage(state);
  });
  store.changed("state");
}

export const begin = () => run("begin", "Beginning");
export const planAgain = () => run("plan", "Planning");

export async function commit() {
  await keepAll();
  try {
    await run("finish", "Committing");
  } catch (error) {
    notifyError(error);
    // Another tab may have unsaved text.
    await loadEditors();
    const [editor] = unsavedEditors();
    if (editor) open(editor.start.path);
  }
}

export function askToAbandon() {
  $("#abandon h2").textContent = `Abandon this ${store.state.noun}?`;
  $("#abandon").returnValue = "";
  $("#abandon").showModal();
}

export async function abandon() {
  await keepAll();
  await run("abandon", "Taking back");
}
