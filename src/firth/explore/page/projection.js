// Puts a map's points in a scatter: by PCA at once, and by t-SNE as its run on the server goes on.

import { ask } from "./api.js";
import { element, fill } from "./dom.js";
import { counted, percent } from "./format.js";

export const PROJECTIONS = [
  ["tsne", "t-SNE"],
  ["pca", "PCA"],
  ["pca3", "PCA 3D"],
];

export class Projector {
  /** The titles of the axes on show, for a figure. */
  axes = [];
  #following = null;

  /** `endpoint` reports on t-SNE, and `onMove` is called whenever that has moved the points. */
  constructor(scatter, noun, endpoint, onMove) {
    Object.assign(this, { scatter, noun, endpoint, onMove });
  }

  show(map, projection, question) {
    if (this.#following?.map === map && this.#following.projection === projection) return;
    const { scatter } = this;
    this.#following = { map, projection };
    const columns = [map.x, map.y, map.z].slice(0, projection === "pca3" ? 3 : 2);
    const shares = map.shares.slice(0, columns.length);
    if (projection !== "tsne" || scatter.words !== map.words || scatter.isSolid) {
      scatter.setPoints(map.words, columns);
      const title = (share, i) => `Component ${i + 1} (${percent(share)} of variance)`;
      this.axes = scatter.isSolid
        ? []
        : shares.map(title).map((title) => ({ title, hasScale: true }));
    }
    const kept = percent(shares.reduce((sum, share) => sum + share));
    const hint = scatter.isSolid ? ". Drag to turn, with Shift to move" : "";
    const points = counted(map.words.length, this.noun);
    fill(scatter.status, `PCA of ${points}, with ${kept} of their variance${hint}`);
    if (projection === "tsne") this.#followTsne(question, points);
  }

  stop() {
    this.#following = null;
  }

  async #followTsne(question, points) {
    const [{ scatter }, following] = [this, this.#following];
    for (;;) {
      const { error, state, progress, x, y } = await ask(this.endpoint, question);
      if (following !== this.#following) return;
      if (x) {
        scatter.setPoints(following.map.words, [x, y]);
        this.axes = [{ title: "t-SNE 1" }, { title: "t-SNE 2" }];
        this.onMove();
      }
      if (error) return fill(scatter.status, `t-SNE has stopped: ${error}`);
      if (state === "done") return fill(scatter.status, `t-SNE of ${points}`);
      if (state === "waiting") fill(scatter.status, "Showing PCA until another t-SNE ends");
      else {
        const bar = element("progress", { value: progress });
        fill(scatter.status, "Running t-SNE ", bar, percent(progress));
      }
      await new Promise((resolve) => setTimeout(resolve, 500 + following.map.words.length / 100));
      if (following !== this.#following) return;
    }
  }
}
