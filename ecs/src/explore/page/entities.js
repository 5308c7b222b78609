// An archetype as a table.

import { get } from "./api.js";
import { counted, readable, shortType } from "./format.js";
import { keepFresh, messageOf, redraw, refresh, state } from "./store.js";
import { html, nothing } from "./vendor/lit-html.js";
import { entityLink, iconButton, menu, problem, submitted, tags } from "./widgets.js";

const LIMIT = 50;

/** @param {string} archetype */
const everyone = (archetype) => ({
  archetype,
  offset: 0,
  limit: LIMIT,
  sort: /** @type {string | null} */ (null),
  descending: false,
  with: /** @type {string[]} */ ([]),
  without: /** @type {string[]} */ ([]),
  where: /** @type {string[]} */ ([]),
});

let query = everyone(state.world.archetypes[0]?.name);
/** @type {Rows | null} */
let page = null;
let error = "";

/** @param {Partial<typeof query>} changes */
function ask(changes) {
  [query, error] = [{ ...query, offset: 0, ...changes }, ""];
  refresh();
}

keepFresh(
  500,
  () => state.view === "entities" && query.archetype !== undefined,
  async () => {
    const asked = query;
    const rows = await get("entities", asked);
    if (asked !== query) return;
    page = rows;
    // The last page may have emptied.
    if (rows.rows.length === 0 && query.offset > 0)
      ask({ offset: Math.max(Math.ceil(rows.total / LIMIT) - 1, 0) * LIMIT });
  },
);

/** Asks first, since a filter or an order can be refused. @param {Partial<typeof query>} changes */
async function attempt(changes) {
  try {
    await get("entities", { ...query, ...changes, limit: 0 });
    ask(changes);
  } catch (refusal) {
    error = messageOf(refusal);
    redraw();
  }
}

const addTest = submitted(async (text, form) => {
  if (text.trim() !== "") await attempt({ where: [...query.where, text.trim()] });
  if (!error) form.reset();
});

/** @param {Archetype["subscriptions"][number]} subscription */
function membership({ name }) {
  const side = query.with.includes(name) ? "in" : query.without.includes(name) ? "out" : "any";
  const choose = (/** @type {string} */ chosen) => {
    const listed = (/** @type {string[]} */ names, /** @type {string} */ of) =>
      names.filter((it) => it !== name).concat(chosen === of ? name : []);
    ask({ with: listed(query.with, "in"), without: listed(query.without, "out") });
  };
  return menu(
    name,
    [
      ["any", "any"],
      ["in", "in"],
      ["out", "not in"],
    ],
    side,
    choose,
  );
}

/** @param {Archetype} archetype */
function toolbar({ name, fields, subscriptions }) {
  const open = (/** @type {string} */ archetype) => {
    page = null;
    ask(everyone(archetype));
  };
  const test = (/** @type {string} */ text) => {
    const drop = () => ask({ where: query.where.filter((it) => it !== text) });
    return html`<span class="tag test">${text} ${iconButton("close", `Remove ${text}`, drop)}</span>`;
  };
  const example = fields.find((it) => /^[fiu]\d+$/.test(it.type))?.name ?? "field";
  return html`<div class="toolbar">
    ${menu(
      "Archetype",
      state.world.archetypes.map((it) => [it.name, it.name]),
      name,
      open,
    )} ${subscriptions.map(membership)}
    <form @submit=${addTest}><input aria-label="Filter" placeholder="Filter, such as ${example} > 5" spellcheck="false" /></form>
    ${query.where.map(test)} ${problem(error)}
  </div>`;
}

/** @param {string} title @param {string | null} sort @param {string} about */
function heading(title, sort, about) {
  const order = query.sort !== sort ? nothing : query.descending ? "descending" : "ascending";
  const turn = () => attempt({ sort, descending: order === "ascending" });
  return html`<th aria-sort=${order}><button type="button" title=${about} @click=${turn}>${title}</button></th>`;
}

/** @param {Archetype} archetype @param {Rows} page */
function table({ fields, subscriptions }, { rows }) {
  const cell = (/** @type {unknown} */ value, /** @type {boolean} */ isLink) =>
    html`<td>${value === undefined ? null : isLink && typeof value === "string" ? entityLink(value) : readable(value)}</td>`;
  const row = (/** @type {Rows["rows"][number]} */ it) => html`<tr class=${it.id === state.selected ? "selected" : ""}>
    <th scope="row">${entityLink(it.id)}</th>
    ${subscriptions.length > 0 ? html`<td>${tags(it.subscriptions)}</td>` : null}
    ${fields.map(({ name, type, is_link }) => cell(it.fields[name], is_link || /^(Option<)?(Id<|AnyId)/.test(type)))}
  </tr>`;
  return html`<table class="data">
    <thead><tr>
      ${heading("id", null, "")} ${subscriptions.length > 0 ? html`<th>in</th>` : null}
      ${fields.map(({ name, type }) => heading(name, name, shortType(type)))}
    </tr></thead>
    <tbody>${rows.map(row)}</tbody>
  </table>`;
}

/** @param {Rows} page */
function pager({ total, rows }) {
  const { offset } = query;
  return html`<div class="pager">
    ${iconButton("previous", "Previous page", () => ask({ offset: offset - LIMIT }), offset > 0)}
    ${iconButton("next", "Next page", () => ask({ offset: offset + LIMIT }), offset + LIMIT < total)}
    <span>${total === 0 ? "No entities" : `${counted(offset + 1)} to ${counted(offset + rows.length)} of ${counted(total)}`}</span>
  </div>`;
}

export function entities() {
  const archetype = state.world.archetypes.find((it) => it.name === query.archetype);
  if (!archetype) return html`<p class="empty">This world has no archetypes.</p>`;
  return html`${toolbar(archetype)}<div class="scroll">${page && table(archetype, page)}</div>${page && pager(page)}`;
}
