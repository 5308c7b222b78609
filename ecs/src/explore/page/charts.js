// One chart of lines over the ticks.

import { counted, rounded } from "./format.js";
import { classColour, theme } from "./palette.js";
import { on } from "./store.js";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/** @param {(value: number) => string} label @returns {import("uplot").Axis} */
const axis = (label) => ({
  stroke: () => theme().faint,
  grid: { stroke: () => theme().rule, width: 1 },
  ticks: { show: false },
  font: "11px system-ui, sans-serif",
  values: (_, splits) => splits.map(label),
});

/** @param {Line[]} shown @param {number} height */
export function chart(shown, height) {
  const element = Object.assign(document.createElement("div"), { className: "chart" });
  /** The value under the pointer, or else the latest. @type {import("uplot").Series.Value} */
  const value = (plot, _, line, at) => {
    const number = (at === null ? plot.data[line]?.at(-1) : plot.data[line][at]) ?? null;
    return number === null ? "none" : Number.isInteger(number) ? counted(number) : rounded(number, 4);
  };
  // A whole is grey, so that its subscriptions have the colours that they have on the map.
  const wholes = shown[1] && shown[1].name !== shown[1].archetype && shown[0].archetype ? 1 : 0;
  const stroke = (/** @type {number} */ nth) => (nth < wholes ? theme().faint : classColour(nth - wholes));
  const lines = shown.map((it, nth) => ({
    label: it.name,
    value,
    stroke: stroke(nth),
    width: 1.75,
    points: { show: false },
  }));
  const plot = new uPlot(
    {
      width: 300,
      height,
      padding: [8, 14, 0, 0],
      scales: { x: { time: false } },
      cursor: { y: false, drag: { x: false } },
      axes: [
        { ...axis((it) => (Number.isInteger(it) ? compact.format(it) : "")), size: 24 },
        { ...axis((it) => (Math.abs(it) < 1e-3 ? rounded(it) : compact.format(it))), size: 48, space: 26 },
      ],
      series: [{ label: "tick", value }, ...lines],
    },
    undefined,
    element,
  );
  new ResizeObserver(() => element.clientWidth && plot.setSize({ width: element.clientWidth, height })).observe(
    element,
  );
  on("theme", () => plot.redraw());
  return { element, plot };
}
