// The world's resources. Only those that are opened are asked for, since one may be large.

import { get } from "./api.js";
import { editor } from "./editor.js";
import { membersOf, shortType } from "./format.js";
import { keepFresh, refresh, state } from "./store.js";
import { html } from "./vendor/lit-html.js";
import { panel } from "./widgets.js";

/** @type {Map<string, Field | null>} */
const opened = new Map();

keepFresh(
  500,
  () => opened.size > 0,
  async () => {
    for (const name of opened.keys()) {
      const resource = await get("resource", { name });
      if (opened.has(name)) opened.set(name, resource);
    }
  },
);

/** @param {Field} resource */
function fields(resource) {
  const members = membersOf(resource.value);
  // An enum's variant looks like a struct of one member.
  if (members.every(([name]) => /^[A-Z]/.test(name))) return editor(null, resource, "value");
  return members.map(([name, value]) => {
    const member = { ...resource, name: `${resource.name}.${name}`, type: "", value, target: null };
    return editor(null, member, name);
  });
}

/** @param {World["resources"][number]} resource */
function entry({ name, type }) {
  const toggle = (/** @type {ToggleEvent} */ event) => {
    if (event.newState === "open") opened.set(name, null);
    else opened.delete(name);
    refresh();
  };
  const resource = opened.get(name);
  return html`<details @toggle=${toggle}>
    <summary>${name} <small>${shortType(type).replace(/<.{24,}/, "<…>")}</small></summary>
    <dl>${resource && fields(resource)}</dl>
  </details>`;
}

export const resources = () =>
  state.world.resources.length > 0 ? panel("Resources", state.world.resources.map(entry)) : null;
