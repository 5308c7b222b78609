// The map: where it looks, and what it asks for.

import { get } from "./api.js";
import { listen } from "./gestures.js";
import { colourName, legend } from "./legend.js";
import { paint } from "./paint.js";
import { keepFresh, on, redraw, refresh, report, select, state } from "./store.js";
import { html } from "./vendor/lit-html.js";
import { iconButton, menu, withText } from "./widgets.js";

const FRAMES_PER_SECOND = 25;
const MAX_SIDE = 4096;

const canvas = Object.assign(document.createElement("canvas"), {
  tabIndex: 0,
  role: "application",
  ariaLabel: "Map. Arrows move it, plus and minus zoom, 0 shows all, and Enter selects near the middle.",
});
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @type {Frame | null} */
let frame = null;
/** With none, all of the world shows. @type {Camera | null} */
let camera = null;
/** The entity that the camera has been moved away from. @type {string | null} */
let released = null;
/** The values of the fields where the map was clicked. @type {[string, string][]} */
let probed = [];
let [colour, z, lastQuery, isPaintDue] = [state.world.colours[0], 0, "", false];
const shown = new Set(state.world.layers.filter((it) => it.shown).map((it) => it.name));

const isFollowing = () => state.selected !== null && state.selected !== released;

function looking() {
  const view = camera ?? frame?.view;
  const centre = camera && isFollowing() && frame?.selected;
  return view && centre ? { x: centre[0], y: centre[1], scale: view.scale } : view;
}

function repaint() {
  if (isPaintDue) return;
  isPaintDue = true;
  requestAnimationFrame(() => {
    isPaintDue = false;
    const view = looking();
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((it) => Math.round(it * devicePixelRatio));
    if (!frame || !view || width * height === 0) return;
    if (width !== canvas.width || height !== canvas.height) Object.assign(canvas, { width, height });
    paint(context, frame, view);
    canvas.dataset.tick = `${frame.tick}`;
  });
}

const reload = keepFresh(
  1000 / FRAMES_PER_SECOND,
  () => state.view === "map" && canvas.clientWidth > 0,
  async () => {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((it) => Math.min(it, MAX_SIDE));
    const follow = camera !== null && isFollowing();
    const query = { width, height, ...camera, z, colour, layer: [...shown], selected: state.selected, follow };
    const after = JSON.stringify(query) === lastQuery ? frame?.revision : null;
    lastQuery = JSON.stringify(query);
    const next = await get("map", { ...query, after });
    if (!next) return;
    frame = next;
    // If the entity dies, the camera stays where that was.
    if (camera && isFollowing() && next.selected) [camera.x, camera.y] = next.selected;
    repaint();
  },
);

/** @param {(view: Camera) => Camera | null} moved */
function move(moved) {
  const view = looking();
  if (view) camera = moved(view);
  repaint();
  reload();
  redraw();
}

/** @param {number} across @param {number} down */
function pan(across, down) {
  move(({ x, y, scale }) => ({ x: x - across / scale, y: y - down / scale, scale }));
  released = state.selected;
}

/** @param {number} factor @param {Point} around */
function zoom(factor, [across, down]) {
  move(({ x, y, scale: old }) => {
    const [[left], [right]] = frame?.bounds ?? [[0], [1]];
    const scale = Math.min(Math.max(old * factor, 20 / (right - left)), 1e9 / (right - left));
    return { x: x + across / old - across / scale, y: y + down / old - down / scale, scale };
  });
}

const fit = () => move(() => null);

/** @param {Point} at @param {number} radius */
function pick([across, down], radius) {
  const view = looking();
  if (!view) return;
  const [x, y] = [view.x + across / view.scale, view.y + down / view.scale];
  get("pick", { x, y, z, radius: radius / view.scale, layer: [...shown] }).then(({ entity, values }) => {
    [probed, released] = [Object.entries(values), null];
    if (frame) frame.selected = null;
    select(entity);
  }, report);
}

/** Zooms in on the selected entity, and stays with it. */
export function follow() {
  [released, location.hash] = [null, "map"];
  if (!camera) zoom(4, [0, 0]);
  refresh();
}

listen(canvas, { pan, zoom, pick, fit });
new ResizeObserver(() => move(() => camera)).observe(canvas);
on("theme", repaint);
on("restart", () => {
  [probed, z] = [[], 0];
  fit();
});

/** @param {World["layers"][number]} layer */
function layerSwitch({ name, kind }) {
  const toggle = () => {
    const isOn = !shown.has(name);
    // One field would hide another.
    for (const it of state.world.layers)
      if (it.name === name || (kind === "field" && it.kind === kind)) shown.delete(it.name);
    if (isOn) shown.add(name);
    refresh();
  };
  const isLast = shown.size === 1 && shown.has(name);
  return html`<label title=${kind}><input type="checkbox" .checked=${shown.has(name)} ?disabled=${isLast} @change=${toggle} />${name}</label>`;
}

function toolbar() {
  const { colours, layers } = state.world;
  const depth = Math.max(...layers.map((it) => it.depth));
  const colourBy = (/** @type {string} */ chosen) => {
    colour = chosen;
    refresh();
  };
  const slice = withText((text) => {
    z = Number(text);
    refresh();
  });
  return html`<div class="toolbar">
    ${menu(
      "Colour by",
      colours.map((it) => [it, colourName(it)]),
      colour,
      colourBy,
    )}
    ${layers.length > 1 ? html`<div class="switches" role="group" aria-label="Layers">${layers.map(layerSwitch)}</div>` : null}
    ${depth > 1 ? html`<label class="menu"><span>z = ${z}</span><input type="range" max=${depth - 1} .value=${`${z}`} @input=${slice} /></label>` : null}
  </div>`;
}

const hint = html`<p class="empty">
  There is nothing to draw. The map shows grids, lattices and fields, and archetypes with a field called <code>pos</code>
  or <code>position</code>, or with the fields <code>x</code> and <code>y</code>.
</p>`;

export const map = () => (state.world.layers.length > 0 ? drawing() : hint);

const drawing = () => html`
  ${toolbar()}
  <div class="stage">
    ${canvas}
    <div class="zoom">
      ${iconButton("plus", "Zoom in", () => zoom(2, [0, 0]))} ${iconButton("minus", "Zoom out", () => zoom(0.5, [0, 0]))}
      ${iconButton("fit", "Show all", fit, camera !== null)}
    </div>
    ${probed.length > 0 ? html`<p class="probe">Where you clicked: ${probed.map((it) => it.join(" ")).join(", ")}</p>` : null}
  </div>
  ${frame && legend(frame)}
`;
