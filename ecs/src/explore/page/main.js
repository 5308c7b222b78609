// The page as a whole: its views, its side and its keys.

import { entities } from "./entities.js";
import { inspector } from "./inspector.js";
import { map } from "./map.js";
import { switchTheme } from "./palette.js";
import { parameters } from "./parameters.js";
import { firstPlot, plots } from "./plots.js";
import { resources } from "./resources.js";
import { snapshots } from "./snapshots.js";
import { on, redraw, refresh, select, state } from "./store.js";
import { systems } from "./systems.js";
import { playOrPause, step, transport } from "./transport.js";
import { html, nothing, render } from "./vendor/lit-html.js";
import { iconButton } from "./widgets.js";

const VIEWS = [
  { name: "map", title: "Map", content: map },
  { name: "entities", title: "Entities", content: entities },
  { name: "plots", title: "Plots", content: plots },
  { name: "systems", title: "Systems", content: systems },
];

function followAddress() {
  const first = state.world.layers.length > 0 ? "map" : "plots";
  state.view = VIEWS.find(({ name }) => `#${name}` === location.hash)?.name ?? first;
  refresh();
}

function banner() {
  if (state.hasEnded) {
    return html`<p class="banner ended"><strong>The program has ended.</strong> This is the last that it showed.</p>`;
  }
  const dismiss = () => {
    state.trouble = "";
    redraw();
  };
  return [
    state.status.notice && html`<p class="banner">${state.status.notice}</p>`,
    state.trouble && html`<p class="banner trouble">${state.trouble} ${iconButton("close", "Dismiss", dismiss)}</p>`,
  ];
}

/** @param {(typeof VIEWS)[number]} view */
const tab = ({ name, title }) =>
  html`<a href="#${name}" aria-current=${name === state.view ? "page" : nothing}>${title}</a>`;

const page = () => html`
  <header>
    <h1><img src="icon.svg" alt="" />${state.world.name}</h1>
    <nav aria-label="Views">${VIEWS.map(tab)}</nav>
    ${transport()} ${iconButton("theme", "Light or dark", switchTheme)}
  </header>
  <div role="status">${banner()}</div>
  <main class=${state.view}>${VIEWS.find(({ name }) => name === state.view)?.content()}</main>
  <aside>${inspector()} ${parameters()} ${firstPlot()} ${snapshots()} ${resources()}</aside>
`;

/** @param {KeyboardEvent} event */
function press(event) {
  const isOn = (/** @type {string} */ controls) => event.target instanceof Element && event.target.matches(controls);
  if (event.ctrlKey || event.metaKey || event.altKey || isOn("input, select")) return;
  const view = VIEWS[Number(event.key) - 1];
  if (event.key === " " && !isOn("button, summary")) playOrPause();
  else if (event.key === ".") step();
  else if (event.key === "Escape") select(null);
  else if (view) location.hash = view.name;
  else return;
  event.preventDefault();
}

document.title = `${state.world.name} · Slotwise explorer`;
on("draw", () => render(page(), document.body));
addEventListener("hashchange", followAddress);
addEventListener("keydown", press);
// Else Space would press a button again that was only clicked.
addEventListener("pointerup", (event) => event.target instanceof Element && event.target.closest("button")?.blur());
followAddress();
