// Keeping a state of the world, and going back to it.

import { counted } from "./format.js";
import { change, mayChange, report, state } from "./store.js";
import { html } from "./vendor/lit-html.js";
import { iconButton, panel } from "./widgets.js";

/** @param {Status["snapshots"][number]} kept */
const row = ({ snapshot, tick }) => html`<li>
  <button type="button" ?disabled=${!mayChange()} @click=${() => change("restore", { snapshot }).catch(report)}>
    Go back to tick ${counted(tick)}
  </button>
  ${iconButton("close", `Forget tick ${counted(tick)}`, () => change("forget", { snapshot }).catch(report), mayChange())}
</li>`;

export function snapshots() {
  if (!state.world.has_snapshots || !state.world.allows_changes) return null;
  const content = html`<ul class="snapshots">
    <li><button type="button" ?disabled=${!mayChange()} @click=${() => change("keep").catch(report)}>Keep a snapshot</button></li>
    ${state.status.snapshots.map(row)}
  </ul>`;
  return panel("Snapshots", content);
}
