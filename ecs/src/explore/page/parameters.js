// The parameters of a set-up, and a restart with them.

import { change, mayChange, messageOf, redraw, state } from "./store.js";
import { html } from "./vendor/lit-html.js";
import { panel, problem, submitted, withText } from "./widgets.js";

/** What has been chosen for the next restart. @type {Map<string, string>} */
const chosen = new Map();
let error = "";

/** A slider's range comes from the first value, so that it stays the same. @param {Parameter} parameter */
function rangeOf({ name, value }) {
  const [number, isWhole] = [Number(value), /^-?\d+$/.test(value)];
  if (name === "seed" || value.trim() === "" || !Number.isFinite(number)) return null;
  const isShare = !isWhole && Math.abs(number) >= 0.02 && Math.abs(number) <= 1;
  const reach = isShare ? 1 : 3 * Math.abs(number) || 1;
  const power = 10 ** Math.floor(Math.log10(reach));
  const max = Math.max(Math.ceil(reach / power) * power, isWhole ? 10 : 0);
  return { min: number < 0 ? -max : 0, max, step: isWhole ? Math.max(power / 100, 1) : power / 100 };
}

const ranges = new Map(state.status.parameters.map((it) => [it.name, rangeOf(it)]));

const restart = submitted(() =>
  change("restart", { parameters: Object.fromEntries(chosen) })
    .then(
      () => {
        chosen.clear();
        error = "";
      },
      (refusal) => {
        error = messageOf(refusal);
      },
    )
    .finally(redraw),
);

/** @param {Parameter} parameter */
function knob({ name, about, value }) {
  const [text, range] = [chosen.get(name) ?? value, ranges.get(name)];
  const choose = (/** @type {string} */ next) => {
    chosen.set(name, next);
    redraw();
  };
  const control = ["true", "false"].includes(value)
    ? html`<input type="checkbox" .checked=${text === "true"} @change=${() => choose(`${text !== "true"}`)} />`
    : html`<input spellcheck="false" .value=${text} @input=${withText(choose)} />`;
  return html`<div class="knob ${text === value ? "" : "changed"}" title=${about}>
    <label><span>${name}</span>${control}</label>
    ${range && html`<input type="range" aria-label="${name} slider" min=${range.min} max=${range.max} step=${range.step} .value=${text} @input=${withText(choose)} />`}
  </div>`;
}

export function parameters() {
  const { restarts, parameters } = state.status;
  if (restarts === null) return null;
  const isChanged = parameters.some(({ name, value }) => (chosen.get(name) ?? value) !== value);
  const form = html`<form novalidate @submit=${restart}>
    <fieldset ?disabled=${!mayChange()}>
      <div class="knobs">${parameters.map(knob)}</div>
      <button class=${isChanged ? "primary" : ""}>${isChanged ? "Restart with these" : "Restart"}</button>
    </fieldset>
    ${problem(error)}
  </form>`;
  return panel("Parameters", form);
}
