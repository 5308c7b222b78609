// What all parts of the page share, and how they are kept fresh.

import { get, post, Refusal, Silence } from "./api.js";

const [world, status] = await Promise.all([get("world"), get("status")]);

export const state = {
  world,
  status,
  view: "",
  /** @type {string | null} */
  selected: null,
  hasEnded: false,
  /** Why the last request failed, if no part has a place to say so. */
  trouble: "",
};

const changes = new EventTarget();
let isDrawDue = false;

/** @param {"draw" | "refresh" | "restart" | "theme"} event @param {() => void} listener */
export function on(event, listener) {
  changes.addEventListener(event, listener);
}

/** @param {"draw" | "refresh" | "restart" | "theme"} event */
export function announce(event) {
  changes.dispatchEvent(new Event(event));
}

/** Shows the state as it is now. */
export function redraw() {
  if (isDrawDue) return;
  isDrawDue = true;
  queueMicrotask(() => {
    isDrawDue = false;
    announce("draw");
  });
}

/** Also asks the program again for all that is on the screen. */
export function refresh() {
  announce("refresh");
  redraw();
}

/** @param {string | null} id */
export function select(id) {
  state.selected = id;
  refresh();
}

export const mayChange = () => state.world.allows_changes && !state.hasEnded;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : `${error}`);

/** @param {unknown} error */
export function report(error) {
  if (!(error instanceof Silence || state.hasEnded)) state.trouble = messageOf(error);
  redraw();
}

/** @param {Status} status */
async function adopt(status) {
  if (status.revision < state.status.revision) return;
  const hasRestarted = status.restarts !== state.status.restarts;
  const hasStopped = status.paused && status.revision !== state.status.revision;
  state.status = status;
  if (hasRestarted) {
    state.selected = null;
    state.world = await get("world");
    announce("restart");
  }
  if (hasRestarted || hasStopped) refresh();
}

/** @param {string} name @param {object | string} body */
export async function change(name, body = {}) {
  await adopt(await post(name, body));
  state.trouble = "";
  refresh();
}

/**
 * Calls `load` while it is wanted: after each refresh, and at most so often while the world changes.
 * @param {number} milliseconds
 * @param {() => boolean} isWanted
 * @param {() => Promise<void>} load
 * @returns {() => void} Refreshes this alone.
 */
export function keepFresh(milliseconds, isWanted, load) {
  let [isStale, seen, wake] = [true, -1, () => {}];
  const isDue = () => isWanted() && !document.hidden && !state.hasEnded;
  const nudge = () => {
    isStale = true;
    wake();
  };
  on("refresh", nudge);
  setTimeout(async () => {
    for (;;) {
      const rest = new Promise((done) => {
        wake = () => done(null);
        setTimeout(wake, milliseconds);
      });
      if (isDue() && (isStale || !state.status.paused || seen !== state.status.revision)) {
        [isStale, seen] = [false, state.status.revision];
        await load().then(redraw, report);
      }
      await rest;
    }
  });
  return nudge;
}

// It goes on asking after the end, since that may have been a tunnel's.
async function watchStatus() {
  try {
    await adopt(await get("status"));
    state.hasEnded = false;
  } catch (error) {
    state.hasEnded = error instanceof Silence || (error instanceof Refusal && error.status === 403);
    report(error);
  }
  redraw();
  setTimeout(watchStatus, state.hasEnded || document.hidden ? 2000 : 200);
}

setTimeout(watchStatus);
document.addEventListener("visibilitychange", refresh);
