// Follows a t-SNE run on the server.

import { ask } from "./api.js";

/** Pass each report to `onReport` until the run ends. Returns a function that stops following. */
export function followTsne(question, onReport) {
  let isStopped = false;
  (async () => {
    while (!isStopped) {
      const report = await ask("tsne", question);
      if (!isStopped) onReport(report);
      if (report.error || report.state === "done") return;
      await new Promise((resolve) => setTimeout(resolve, 500 + question.size / 100));
    }
  })();
  return () => (isStopped = true);
}
