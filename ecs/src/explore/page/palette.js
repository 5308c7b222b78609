// The colours of the map and the plots, in light and in dark.

import { announce, refresh } from "./store.js";

const system = matchMedia("(prefers-color-scheme: dark)");
let isSwitched = false;

const isDark = () => system.matches !== isSwitched;

function apply() {
  document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
  announce("theme");
  refresh();
}

export function switchTheme() {
  isSwitched = !isSwitched;
  apply();
}

system.addEventListener("change", apply);

const CLASSES = "#2a9d74 #e8912d #d9486e #4a8fe7 #9a6fe0 #c9b82a #31b8cf #b0714a #e687c8 #7fb242 #5f6fc4 #8d96a3".split(
  " ",
);
const LIGHT = {
  ink: "#1b2230",
  faint: "#5d6879",
  rule: "#dfe3ea",
  space: "#ffffff",
  ramp: ["#3b1a78", "#31688e", "#1f9e89", "#7ac143", "#e3b505"],
  ground: ["#ffffff", "#aebcd0"],
};
const DARK = {
  ink: "#e6eaf2",
  faint: "#98a3b5",
  rule: "#2a3140",
  space: "#12161e",
  ramp: ["#6a4bc4", "#3d83b8", "#24b39b", "#8fd744", "#fde725"],
  ground: ["#12161e", "#3c4c68"],
};

export const theme = () => (isDark() ? DARK : LIGHT);

/** @param {number} nth */
export const classColour = (nth) => CLASSES[nth % CLASSES.length];

/** What the bytes of a layer's `shades` stand for. */
export const [NO_VALUE, FIRST_CLASS, FIRST_STEP] = [1, 2, 16];

/** @param {string} colour */
const channels = (colour) => [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));

/** @param {string[]} stops @param {number} share */
function along(stops, share) {
  const place = share * (stops.length - 1);
  const [from, to] = [Math.floor(place), Math.ceil(place)].map((at) => channels(stops[at]));
  return from.map((channel, nth) => channel + (to[nth] - channel) * (place % 1));
}

/**
 * The red, green, blue and alpha of each shade. A field's are pale, so that entities stand out on it.
 * @param {Legend} legend
 * @param {boolean} isField
 */
export function shadesOf({ classes }, isField) {
  const { faint, space, ramp, ground } = theme();
  const ofClass = (/** @type {number} */ nth) => {
    if (!isField) return channels(classColour(nth));
    return classes.length <= 2 ? along(ground, Math.min(nth, 1)) : along([space, classColour(nth)], 0.45);
  };
  const table = new Uint8ClampedArray(256 * 4);
  table.set([...along([space, isField ? "#b0714a" : faint], 0.5), 255], 4 * NO_VALUE);
  for (let shade = FIRST_CLASS; shade < 256; shade++) {
    const share = (shade - FIRST_STEP) / (255 - FIRST_STEP);
    table.set([...(share < 0 ? ofClass(shade - FIRST_CLASS) : along(isField ? ground : ramp, share)), 255], 4 * shade);
  }
  return table;
}

/** @param {Uint8ClampedArray} table @param {number} shade */
export const cssOf = (table, shade) => `rgb(${table.subarray(4 * shade, 4 * shade + 3).join(" ")})`;
