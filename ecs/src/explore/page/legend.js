// What the map's colours stand for.

import { counted, rounded } from "./format.js";
import { cssOf, FIRST_CLASS, FIRST_STEP, NO_VALUE, shadesOf } from "./palette.js";
import { html } from "./vendor/lit-html.js";

/** @param {string} colour As `api/world` lists it. */
export const colourName = (colour) => colour.replace(/^field:/, "").replace(/^in:/, "in ");

/** @param {string} title @param {Legend} legend @param {Drawn[]} layers */
function key(title, legend, layers) {
  const isField = layers[0].kind === "field";
  const table = shadesOf(legend, isField);
  const swatch = (/** @type {string} */ label, /** @type {number} */ nth) =>
    html`<li><i .style=${`background: ${cssOf(table, FIRST_CLASS + nth)}`}></i>${label}</li>`;
  const stops = [0, 1, 2, 3, 4].map((nth) => cssOf(table, Math.round(FIRST_STEP + (nth * (255 - FIRST_STEP)) / 4)));
  const ramp = (/** @type {Point} */ [low, high]) =>
    html`<li>${rounded(low)}<i class="ramp" .style=${`background: linear-gradient(to right, ${stops})`}></i>${rounded(high)}</li>`;
  const hasNone = layers.some((it) => atob(it.shades).includes(String.fromCharCode(NO_VALUE)));
  return html`<ul aria-label=${title}>
    <li><strong>${title}</strong></li>
    ${legend.classes.map(swatch)} ${legend.range && ramp(legend.range)} ${hasNone ? swatch("none", NO_VALUE - FIRST_CLASS) : null}
  </ul>`;
}

/** @param {Frame} frame */
export function legend({ layers, colour, legend }) {
  const entities = layers.filter((it) => !it.legend);
  const oneIn = Math.max(...layers.map((it) => it.one_in));
  return html`<div class="legend" role="group" aria-label="Legend">
    ${entities.length > 0 ? key(colourName(colour), legend, entities) : null}
    ${layers.map((it) => it.legend && key(it.name, it.legend, [it]))}
    ${oneIn > 1 ? html`<small>Showing 1 in ${counted(oneIn)}. Zoom in or pause for more.</small>` : null}
  </div>`;
}
