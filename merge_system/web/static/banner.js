// What holds for the whole page, and stays in view for as long as it does.
import { $, fill, h, prose } from "./common.js";
import { store } from "./store.js";

const CONNECTION = {
  away: ["merge is not running.", "Run `merge ui` again, and this tab carries on where it is. Leave it open: what you do here meanwhile is sent then."],
  replaced: ["This tab cannot join the merge that is running now.", "Open the address that `merge ui` printed. Your answers are saved, but copy what you have typed here since it stopped."],
};

function banner(tone, title, text, output) {
  return h(`.banner.${tone}`, h("p", h("b", title), " ", prose(text)), output && h("pre.remark", output));
}

function banners() {
  const { problem, refusal, stage, whyOnlyAPlan, ending } = store.state ?? {};
  // The server stops after its own commit.
  if (ending?.isLast) return null;
  if (store.connection !== "connected") return banner("bad", ...CONNECTION[store.connection]);
  if (problem) return banner("bad", "The checkout cannot be read,", "so this page may be out of date.", problem);
  if (ending) return null;
  if (refusal) return banner("bad", "The commit was refused.", "Nothing is committed. Put right what it says, then commit again.", refusal);
  if (stage !== "planned") return null;
  return banner("accent", "This is only the plan.", whyOnlyAPlan || "No file has changed. To answer, edit or waive, press Begin the merge.");
}

export function renderBanner() {
  fill($("#banner"), banners());
}
