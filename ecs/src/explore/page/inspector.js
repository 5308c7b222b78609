// The selected entity, and the ways from it to others.

import { get, Refusal } from "./api.js";
import { editor } from "./editor.js";
import { counted, readable } from "./format.js";
import { follow } from "./map.js";
import { keepFresh, select, state } from "./store.js";
import { html } from "./vendor/lit-html.js";
import { entityLink, iconButton, problem, tags } from "./widgets.js";

/** As it was last seen alive. @type {Entity | null} */
let entity = null;
/** @type {string | null} */
let dead = null;

keepFresh(
  250,
  () => state.selected !== null,
  async () => {
    const id = state.selected;
    try {
      [entity, dead] = [await get("entity", { id }), null];
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 404)) throw error;
      dead = id;
    }
  },
);

/** @param {Others} others */
function others({ name, direction, total, listed }) {
  const other = (/** @type {Others["listed"][number]} */ { id, payload }) =>
    html`<li>${entityLink(id)} <small>${payload === undefined || payload === null ? null : readable(payload)}</small></li>`;
  return html`<h3>${direction ? `${name} ${direction}` : `Linked from ${name}`} <small>${counted(total)}</small></h3>
    <ul class="others">
      ${listed.map(other)} ${total > listed.length ? html`<li><small>and ${counted(total - listed.length)} more</small></li>` : null}
    </ul>`;
}

/** @param {[string, string]} seat */
const seat = ([lattice, cell]) =>
  html`<div class="field"><dt>in ${lattice}</dt><dd><span class="value">${cell}</span></dd></div>`;

/** @param {Entity} entity @param {boolean} isAlive */
const details = ({ id, subscriptions, fields, cells, children, pairs }, isAlive) => html`
  <p>${tags(subscriptions)}</p>
  <dl>${fields.map((it) => editor(id, { ...it, editable: it.editable && isAlive }))}${Object.entries(cells).map(seat)}</dl>
  ${[...children, ...pairs].map(others)}
`;

export function inspector() {
  const [id, isAlive] = [state.selected, dead !== state.selected];
  if (id === null) return null;
  const isDrawn = state.world.layers.some((it) => it.archetypes.some((name) => id.startsWith(`${name}#`)));
  return html`<section class="panel" aria-label="Selected entity">
    <h2>
      <span class="name">${id}</span>
      ${isDrawn && isAlive ? html`<button type="button" @click=${follow}>Follow</button>` : null}
      ${iconButton("close", "Deselect", () => select(null))}
    </h2>
    ${isAlive ? null : problem("It is no longer alive.")} ${entity?.id === id ? details(entity, isAlive) : null}
  </section>`;
}
