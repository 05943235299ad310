// What holds for the whole page, and stays in view for as long as it does.
import { $, fill, h, prose } from "./common.js";
import { store } from "./store.js";

const CONNECTION = {
  away: ["merge is not running.", "Your answers are saved. Leave this tab open and run `merge ui` again: on the same port, it carries on and sends what you did meanwhile."],
  replaced: ["This tab cannot join the merge that is running now.", "Open the address that `merge ui` printed. Your answers are saved, but copy what you have typed here since it stopped."],
};

function banner(tone, title, text, output) {
  return h(`.banner.${tone}`, h("p", h("b", title), " ", prose(text)), output && h("pre.remark", output));
}

function banners() {
  const { problem, refusal, remarks, stage, whyOnlyAPlan, ending } = store.state ?? {};
  // The server stops after its own commit.
  if (ending?.isLast) return null;
  if (store.connection !== "connected") return banner("bad", ...CONNECTION[store.connection]);
  if (problem) return banner("bad", "The checkout cannot be read,", "so this page may be out of date.", problem);
  if (ending) return null;
  if (stage === "refused") return banner("bad", "The commit was refused.", "Put right the cause, then commit again.", refusal || remarks.join("\n"));
  if (stage !== "planned") return null;
  return banner("accent", "This is only the plan.", whyOnlyAPlan || "No file has changed. To answer, edit or waive, press Begin the merge.");
}

export function renderBanner() {
  fill($("#banner"), banners());
}
