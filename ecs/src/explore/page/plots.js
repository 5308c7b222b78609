// The measures and the counts over time.

import { get } from "./api.js";
import { chart } from "./charts.js";
import { keepFresh, state } from "./store.js";
import { html } from "./vendor/lit-html.js";
import { panel } from "./widgets.js";

/** @typedef {{ title: string, pick: (line: Line) => boolean } & ReturnType<typeof chart>} Plot */

/** @type {Plot[]} */
let all = [];
/** The small one at the side. @type {Plot | undefined} */
let first;

/** A measure has a scale of its own, and an archetype shares one with its subscriptions. @param {Line[]} lines */
function arrange(lines) {
  /** @param {string} title @param {Plot["pick"]} pick @param {number} height */
  const plot = (title, pick, height) => ({
    title,
    pick,
    ...chart(lines.filter(pick), height),
  });
  const measures = lines.filter((it) => it.archetype === null).map((it) => it.name);
  all = [
    ...measures.map((name) => plot(name, (it) => it.archetype === null && it.name === name, 200)),
    ...state.world.archetypes.map(({ name }) => plot(`Count of ${name}`, (it) => it.archetype === name, 200)),
  ];
  first =
    measures.length > 0
      ? plot("Measures", (it) => it.archetype === null, 140)
      : plot("Counts", (it) => state.world.archetypes.length === 1 || it.name === it.archetype, 140);
}

keepFresh(
  400,
  () => true,
  async () => {
    const { ticks, lines } = await get("series");
    if (!first && lines.length > 0) arrange(lines);
    for (const { plot, pick } of state.view === "plots" ? all : first ? [first] : []) {
      plot.setData([ticks, ...lines.filter(pick).map((it) => it.values)]);
    }
  },
);

export const plots = () => html`<div class="scroll cards">${all.map((it) => panel(it.title, it.element))}</div>`;

export const firstPlot = () => (first && state.view !== "plots" ? panel(first.title, first.element) : null);
