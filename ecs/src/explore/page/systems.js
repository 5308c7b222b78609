// The plan with its times, the memory, and a server's clients.

import { get } from "./api.js";
import { counted, duration, readable, rounded, size } from "./format.js";
import { keepFresh, state } from "./store.js";
import { html } from "./vendor/lit-html.js";
import { bar, entityLink, panel, tags } from "./widgets.js";

/** @type {Systems | null} */
let latest = null;

keepFresh(
  700,
  () => state.view === "systems",
  async () => {
    latest = await get("systems");
  },
);

/** @param {string[]} headings @param {unknown} rows */
const table = (headings, rows) =>
  html`<div class="wide"><table class="figures">
    <thead><tr>${headings.map((it) => html`<th>${it}</th>`)}</tr></thead>
    <tbody>${rows}</tbody>
  </table></div>`;

/** @param {Timing | null} time */
const times = (time) =>
  time && time.runs > 0
    ? html`<td>${duration(time.median_ms)}</td><td>${duration(time.worst_ms)}</td>`
    : html`<td></td><td></td>`;

/** @param {Plan} plan */
function steps({ stages, tiles, time }) {
  /** @param {Step} step @param {number} stage @param {boolean} isFirst */
  const row = (step, stage, isFirst) => {
    const run = step.tiles === null ? null : tiles[step.tiles];
    const notes = [
      run && `${run.in_order ? "turns" : "tiles"} of ${run.archetypes.join(", ")}, pass ${Number(step.tiles) + 1}`,
      step.inserted && "inserted",
      step.exclusive && "whole world",
      ...step.conditions,
    ];
    return html`<tr class=${isFirst ? "first" : ""}>
      <th scope="row">
        <span class="stage-number">${isFirst ? stage + 1 : null}</span>${step.name} ${tags(notes.flatMap((it) => it || []))}
        ${step.waits_for && html`<small>waits for ${step.waits_for[0]}: ${step.waits_for[1]}</small>`}
      </th>
      ${times(step.time)}
      <td>${bar(Math.min((step.time?.total_ms ?? 0) / time.total_ms, 1))}</td>
    </tr>`;
  };
  const rows = stages.flatMap((stage, nth) => stage.map((step, at) => row(step, nth, at === 0)));
  const whole = html`<tr class="first"><th scope="row"><strong>The whole tick</strong></th>${times(time)}<td></td></tr>`;
  return html`${table(["stage and system", "median", "worst", "share"], [rows, whole])}
    <small>${time.runs > 0 ? `Over ${counted(time.runs)} ticks.` : "Times come with the next tick."}</small>`;
}

/** @param {Table[]} tables */
function memory(tables) {
  const total = tables.reduce((sum, it) => sum + it.bytes, 0);
  /** @param {Table["parts"][number] & { kind?: string }} part */
  const row = ({ name, kind, len, bytes }) => html`<tr class=${kind ? "first" : "part"}>
    <th scope="row">${name} ${kind && tags([kind])}</th>
    <td>${len === undefined ? null : counted(len)}</td><td>${size(bytes)}</td><td>${bar(bytes / total)}</td>
  </tr>`;
  return table(
    ["table", "rows", "memory", "share"],
    tables.flatMap((it) => [it, ...it.parts].map(row)),
  );
}

/** @param {Clients} clients */
function clients({ total, listed }) {
  const row = (
    /** @type {Clients["listed"][number]} */ { client, avatar, view, bytes, loss },
  ) => html`<tr class="first">
    <th scope="row">${readable(client)} ${avatar && entityLink(avatar)}</th>
    <td>${counted(view)}</td><td>${size(bytes)}</td><td>${loss === null ? "no reply" : `${rounded(loss * 100, 2)}%`}</td>
  </tr>`;
  return html`${table(["client and avatar", "in view", "last packet", "loss"], listed.map(row))}
    <small>${counted(total)} connected${total > listed.length ? `; these ${listed.length} lose most` : ""}.</small>`;
}

export const systems = () =>
  latest &&
  html`<div class="scroll cards single">
    ${latest.clients && panel("Clients", clients(latest.clients))} ${panel("Plan", steps(latest.plan))}
    ${panel("Memory", memory(latest.memory))}
  </div>`;
