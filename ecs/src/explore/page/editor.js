// A named value, which can be edited in its place.

import { readable, shortType, standIn } from "./format.js";
import { change, mayChange, messageOf, redraw } from "./store.js";
import { html } from "./vendor/lit-html.js";
import { entityLink, iconButton, problem, submitted } from "./widgets.js";

/** The one value that is being edited. @type {{ key: string, text: string, error: string } | null} */
let open = null;

/** A line of text is typed as it is. @param {Field} field */
const isPlainText = ({ type, value }) => type.endsWith("String") && typeof value === "string" && !/[\r\n]/.test(value);

/** Anything else is JSON, where a word needs no quotes. It is sent as typed, so that no number is rounded. */
function asJson(/** @type {string} */ text) {
  try {
    JSON.parse(text);
    return text;
  } catch {
    const word = text.trim();
    if (/^-?(\.\d+|\d+\.)$/.test(word)) return `${Number(word)}`;
    return word === "none" ? "null" : JSON.stringify(word);
  }
}

/** @param {string | null} entity @param {Field} field @param {string} label */
export function editor(entity, field, label = field.name) {
  const key = `${entity} ${field.name}`;
  const [id, isText] = [`value-${encodeURIComponent(key)}`, isPlainText(field)];
  /** @param {typeof open} next */
  const show = (next) => {
    open = next;
    redraw();
    queueMicrotask(() => {
      const control = document.getElementById(id)?.querySelector("input, .edit");
      if (control instanceof HTMLElement) control.focus();
      if (control instanceof HTMLInputElement) control.select();
    });
  };
  const begin = () => {
    const text = isText ? `${field.value}` : standIn(field.value) === null ? JSON.stringify(field.value) : "";
    show({ key, text, error: "" });
  };
  const send = submitted((text) => {
    const value = isText ? JSON.stringify(text) : asJson(text);
    change("edit", `{"entity":${JSON.stringify(entity)},"name":${JSON.stringify(field.name)},"value":${value}}`).then(
      () => show(null),
      (error) => show({ key, text, error: messageOf(error) }),
    );
  });
  const cancel = (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && show(null);
  const content =
    open?.key === key
      ? html`<form @submit=${send} @keydown=${cancel}>
          <input aria-label=${field.name} spellcheck="false" .value=${open.text} />
          <button>Set</button>${iconButton("close", "Cancel", () => show(null))} ${problem(open.error)}
        </form>`
      : html`<span class="value">${field.target ? entityLink(field.target) : readable(field.value)}</span>
          ${field.editable && mayChange() ? iconButton("edit", `Edit ${field.name}`, begin) : null}`;
  return html`<div class="field" id=${id}><dt title=${shortType(field.type)}>${label}</dt><dd>${content}</dd></div>`;
}
