// Turns the mouse, fingers and keys into moves of the map.

/**
 * All places are in pixels from the middle.
 * @typedef {object} Moves
 * @property {(across: number, down: number) => void} pan
 * @property {(factor: number, around: Point) => void} zoom
 * @property {(at: Point, radius: number) => void} pick
 * @property {() => void} fit
 */

/** A pointer that has moved further than this has dragged, and not clicked. */
const SLACK = 4;

/** @param {HTMLElement} surface @param {Moves} moves */
export function listen(surface, { pan, zoom, pick, fit }) {
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  let hasDragged = false;

  /** @param {MouseEvent} event @returns {Point} */
  const placeOf = (event) => [event.offsetX - surface.clientWidth / 2, event.offsetY - surface.clientHeight / 2];
  const distance = (/** @type {Point} */ a, /** @type {Point} */ b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

  surface.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    surface.setPointerCapture(event.pointerId);
    hasDragged = pointers.set(event.pointerId, placeOf(event)).size > 1;
  });
  surface.addEventListener("pointermove", (event) => {
    const [from, to] = [pointers.get(event.pointerId), placeOf(event)];
    if (!from || (!hasDragged && distance(from, to) <= SLACK)) return;
    hasDragged = true;
    const other = [...pointers.values()].find((it) => it !== from);
    if (other) zoom(distance(to, other) / distance(from, other) || 1, other);
    else pan(to[0] - from[0], to[1] - from[1]);
    pointers.set(event.pointerId, to);
  });
  surface.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && !hasDragged) pick(placeOf(event), event.pointerType === "touch" ? 24 : 12);
  });
  surface.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
  surface.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(2 ** (-Math.max(-120, Math.min(event.deltaY, 120)) / 240), placeOf(event));
  });

  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => pan(60, 0),
    ArrowRight: () => pan(-60, 0),
    ArrowUp: () => pan(0, 60),
    ArrowDown: () => pan(0, -60),
    "+": () => zoom(1.5, [0, 0]),
    "=": () => zoom(1.5, [0, 0]),
    "-": () => zoom(1 / 1.5, [0, 0]),
    0: fit,
    Enter: () => pick([0, 0], 120),
  };
  surface.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  });
}
