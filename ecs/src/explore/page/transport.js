// Pause, step and speed.

import { counted, rounded } from "./format.js";
import { change, mayChange, report, state } from "./store.js";
import { html } from "./vendor/lit-html.js";
import { iconButton, menu } from "./widgets.js";

const SPEEDS = [1, 2, 5, 10, 20, 30, 60, 200, 1000];

/** Even a page that only watches may end a pause that the program has begun. */
const mayResume = () => state.status.notice !== null && !state.hasEnded;

export const playOrPause = () =>
  (mayChange() || mayResume()) && change(state.status.paused ? "resume" : "pause").catch(report);

export const step = () => mayChange() && change("step").catch(report);

function controls() {
  const { paused, speed } = state.status;
  const speeds = [...new Set([...SPEEDS, speed ?? 1])].sort((a, b) => a - b);
  /** @type {[string, string][]} */
  const options = speeds.map((it) => [`${it}`, `${counted(it)} a second`]);
  const choose = (/** @type {string} */ text) =>
    change("speed", { ticks_per_second: Number(text) || null }).catch(report);
  return html`
    ${iconButton(paused ? "play" : "pause", paused ? "Resume" : "Pause", playOrPause, mayChange())}
    ${iconButton("step", "Step", step, mayChange())}
    ${menu("Speed", [...options, ["", "no limit"]], `${speed ?? ""}`, choose, mayChange())}
  `;
}

export function transport() {
  const { tick, paused, ticks_per_second: rate } = state.status;
  const running = rate > 0 ? `${rounded(rate, 2)} a second` : "running";
  return html`<div class="transport">
    <span class="clock">
      <span>tick <output aria-label="Tick" aria-live="off">${counted(tick)}</output></span>
      <small>${state.hasEnded ? "ended" : paused ? "paused" : running}</small>
    </span>
    ${state.world.allows_changes ? controls() : html`<span class="tag">watch only</span> ${mayResume() ? iconButton("play", "Resume", playOrPause) : null}`}
  </div>`;
}
