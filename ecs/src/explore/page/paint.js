// Draws a frame of the map, as a camera sees it.

import { cssOf, shadesOf, theme } from "./palette.js";

const HEXAGON_ROW = Math.sqrt(3) / 2;
/** Up to so many marks are drawn as shapes, and more as pixels. */
const MAX_SHAPES = 6000;

/**
 * @typedef {object} Brush
 * @property {CanvasRenderingContext2D} context In the canvas's own pixels.
 * @property {number} scale Pixels for each unit.
 * @property {Point} origin
 * @property {Uint8ClampedArray} table The colour of each shade.
 */

/** @param {string} text */
function decoded(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return bytes;
}

const scratch = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
let image = new ImageData(1, 1);

/** @param {number} width @param {number} height @param {(pixels: Uint32Array) => void} fill */
function picture(width, height, fill) {
  if (image.width < width || image.height < height) {
    image = new ImageData(Math.max(image.width, width), Math.max(image.height, height));
    Object.assign(scratch.canvas, { width: image.width, height: image.height });
  }
  fill(new Uint32Array(image.data.buffer).fill(0));
  scratch.putImageData(image, 0, 0);
  return scratch.canvas;
}

/**
 * The marks' numbers, with the commonest shade first, so that the rare ones are on top.
 * @param {Uint8Array} shades
 */
function inOrder(shades) {
  const counts = new Uint32Array(256);
  for (let at = 0; at < shades.length; at++) counts[shades[at]]++;
  const [starts, order] = [new Uint32Array(256), new Uint32Array(shades.length)];
  let next = 0;
  for (const shade of [...counts.keys()].sort((a, b) => counts[b] - counts[a])) {
    starts[shade] = next;
    next += counts[shade];
  }
  for (let at = 0; at < shades.length; at++) order[starts[shades[at]]++] = at;
  return order;
}

/** @param {Brush} brush @param {Uint8Array} shades @param {(at: number) => void} trace */
function shapes({ context, table }, shades, trace) {
  let last = 0;
  for (const at of inOrder(shades)) {
    if (shades[at] === 0) continue;
    if (shades[at] !== last) context.fillStyle = cssOf(table, shades[at]);
    last = shades[at];
    context.beginPath();
    trace(at);
    context.fill();
  }
}

/** @param {Brush} brush @param {DrawnPoints} layer @param {number} room The pixels that each mark has, each way. */
function points(brush, { window: [min, max], points, shades: text }, room) {
  const { context, scale, origin, table } = brush;
  const [shades, places] = [decoded(text), new Uint16Array(decoded(points).buffer)];
  const [left, top] = [0, 1].map((axis) => origin[axis] + min[axis] * scale);
  const [across, down] = [0, 1].map((axis) => ((max[axis] - min[axis]) * scale) / 0xffff);
  const radius = Math.min(Math.max(room / 4, Math.min(room / 2.5, devicePixelRatio), 0.5), 5 * devicePixelRatio);
  if (shades.length <= MAX_SHAPES) {
    shapes(brush, shades, (at) =>
      context.arc(left + places[2 * at] * across, top + places[2 * at + 1] * down, radius, 0, 7),
    );
    return;
  }
  const [{ width, height }, side, colours] = [context.canvas, Math.round(1.8 * radius), new Uint32Array(table.buffer)];
  const dots = picture(width, height, (pixels) => {
    const pitch = image.width;
    for (const at of inOrder(shades)) {
      const x = Math.round(left + places[2 * at] * across - side / 2);
      const y = Math.round(top + places[2 * at + 1] * down - side / 2);
      if (x < 0 || y < 0 || x + side > width || y + side > height) continue;
      for (let row = y * pitch + x; row < (y + side) * pitch; row += pitch) {
        for (let pixel = row; pixel < row + side; pixel++) pixels[pixel] = colours[shades[at]];
      }
    }
  });
  context.drawImage(dots, 0, 0);
}

/** @param {Brush} brush @param {DrawnCells} layer */
function cells(brush, { kind, first, size: [columns, rows], stride, hexagonal, shades: text }) {
  const { context, scale, origin, table } = brush;
  const [shades, rowHeight] = [decoded(text), hexagonal ? HEXAGON_ROW : 1];
  const hasShapes = stride === 1 && scale >= 4 && (hexagonal || kind === "lattice");
  if (hasShapes && shades.length <= 3 * MAX_SHAPES) {
    shapes(brush, shades, (at) => {
      const [column, row] = [first[0] + (at % columns), first[1] + Math.floor(at / columns)];
      const x = origin[0] + (column + 0.5 + (hexagonal ? (row % 2) / 2 : 0)) * scale;
      const y = origin[1] + (row + 0.5) * rowHeight * scale;
      if (kind === "lattice") return context.arc(x, y, 0.42 * scale, 0, 7);
      const reach = scale / Math.sqrt(3) + 0.5;
      for (let turn = 0; turn < 6; turn++) {
        context.lineTo(x + reach * Math.sin((turn * Math.PI) / 3), y + reach * Math.cos((turn * Math.PI) / 3));
      }
    });
  } else if (shades.length > 0) {
    // Two pixels for a cell let the odd rows of hexagons be shifted by half of one.
    const [colours, wide] = [new Uint32Array(table.buffer), hexagonal && stride === 1 ? 2 : 1];
    const width = wide * columns + wide - 1;
    const tiles = picture(width, rows, (pixels) => {
      for (let row = 0; row < rows; row++) {
        let pixel = row * image.width + ((first[1] + row) % wide);
        for (let at = row * columns; at < (row + 1) * columns; at++) {
          for (let half = 0; half < wide; half++) pixels[pixel++] = colours[shades[at]];
        }
      }
    });
    const [left, top, unit] = [origin[0] + first[0] * scale, origin[1] + first[1] * rowHeight * scale, stride * scale];
    context.imageSmoothingEnabled = unit < 1;
    context.drawImage(tiles, 0, 0, width, rows, left, top, (width / wide) * unit, rows * rowHeight * unit);
  }
}

/** @param {CanvasRenderingContext2D} context @param {Frame} frame @param {Camera} camera */
export function paint(context, frame, camera) {
  const { width, height, clientWidth } = context.canvas;
  const scale = (camera.scale * width) / clientWidth;
  /** @type {Point} */
  const origin = [width / 2 - camera.x * scale, height / 2 - camera.y * scale];
  const onScreen = (/** @type {Point} */ at) => at.map((it, axis) => origin[axis] + it * scale);
  const [[left, top], [right, bottom]] = frame.bounds.map(onScreen);
  context.reset();
  context.fillStyle = theme().space;
  context.fillRect(left, top, right - left, bottom - top);

  const marks = frame.layers.reduce((sum, it) => sum + ("points" in it ? 0.75 * it.shades.length : 0), 1);
  const room = Math.sqrt((Math.min(right - left, width) * Math.min(bottom - top, height)) / marks);
  for (const layer of frame.layers) {
    const brush = { context, scale, origin, table: shadesOf(layer.legend ?? frame.legend, layer.kind === "field") };
    if ("points" in layer) points(brush, layer, room);
    else cells(brush, layer);
  }
  context.strokeStyle = theme().rule;
  context.strokeRect(left, top, right - left, bottom - top);
  if (frame.selected) {
    const [x, y] = onScreen(frame.selected);
    context.beginPath();
    context.arc(x, y, 10 * devicePixelRatio, 0, 7);
    Object.assign(context, { strokeStyle: theme().space, lineWidth: 5 * devicePixelRatio }).stroke();
    Object.assign(context, { strokeStyle: theme().ink, lineWidth: 2 * devicePixelRatio }).stroke();
  }
}
