// Small pieces that several parts show.

import { select } from "./store.js";
import { html, svg } from "./vendor/lit-html.js";

const ICONS = {
  play: "M5 3l8 5-8 5z",
  pause: "M5 3v10M11 3v10",
  step: "M3 3l7 5-7 5zM13 3v10",
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4",
  previous: "M10 3L5 8l5 5",
  next: "M6 3l5 5-5 5",
  theme: "M13.5 9.5A6 6 0 0 1 6.5 2.5a6 6 0 1 0 7 7z",
  edit: "M3 13l1-3 7-7 2 2-7 7z",
};

/**
 * @param {keyof typeof ICONS} icon
 * @param {string} label
 * @param {() => unknown} act
 */
export const iconButton = (icon, label, act, isEnabled = true) =>
  html`<button type="button" class="icon ${icon}" title=${label} aria-label=${label} ?disabled=${!isEnabled} @click=${act}>
    <svg viewBox="0 0 16 16" aria-hidden="true">${svg`<path d=${ICONS[icon]} />`}</svg>
  </button>`;

/** @param {string} id */
export const entityLink = (id) => html`<button type="button" class="link" @click=${() => select(id)}>${id}</button>`;

/** @param {string[]} names */
export const tags = (names) => names.map((name) => html`<span class="tag">${name}</span> `);

/** @param {string} message */
export const problem = (message) => (message ? html`<p class="problem" role="alert">${message}</p>` : null);

/** @param {number} share From 0 to 1. */
export const bar = (share) => html`<span class="bar"><span .style=${`width: ${share * 100 || 0}%`}></span></span>`;

/** @param {string} title @param {unknown} content */
export const panel = (title, content) =>
  html`<section class="panel" aria-label=${title}><h2>${title}</h2>${content}</section>`;

/**
 * A listener that is given its control's text.
 * @param {(text: string) => unknown} take
 * @returns {(event: Event & { target: HTMLInputElement }) => unknown}
 */
export const withText = (take) => (event) => take(event.target.value);

/**
 * A form's listener, which is given the text of its first control.
 * @param {(text: string, form: HTMLFormElement) => unknown} take
 * @returns {(event: Event & { target: HTMLFormElement }) => unknown}
 */
export const submitted = (take) => (event) => {
  event.preventDefault();
  return take(event.target.querySelector("input")?.value ?? "", event.target);
};

/**
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
export const menu = (label, options, chosen, choose, isEnabled = true) =>
  html`<label class="menu"><span>${label}</span>
    <select aria-label=${label} ?disabled=${!isEnabled} @change=${withText(choose)}>
      ${options.map(([value, text]) => html`<option value=${value} .selected=${value === chosen}>${text}</option>`)}
    </select>
  </label>`;
