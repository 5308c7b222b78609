// Requests to the program.

/** The program has answered, with a reason why not. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** No answer has come. */
export class Silence extends Error {}

/** @param {string} _ @param {unknown} value @param {{ source?: string }} [context] */
function keepWholeNumbers(_, value, context) {
  const isRounded = typeof value === "number" && !Number.isSafeInteger(value);
  return isRounded && context?.source?.match(/^-?\d+$/) ? JSON.rawJSON(context.source) : value;
}

/** @param {string} path @param {RequestInit} [options] */
async function ask(path, options) {
  const [response, text] = await fetch(`api/${path}`, options)
    .then(async (it) => /** @type {const} */ ([it, await it.text()]))
    .catch(() => Promise.reject(new Silence("The program does not answer.")));
  const answer = JSON.parse(text || "{}", keepWholeNumbers);
  if (!response.ok) throw new Refusal(response.status, answer.error ?? response.statusText);
  return answer;
}

/**
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {Query} query
 * @returns {Promise<Answers[Name]>}
 */
export function get(name, query = {}) {
  const pairs = Object.entries(query).flatMap(([key, value]) => [value ?? []].flat().map((it) => [key, `${it}`]));
  return ask(`${name}?${new URLSearchParams(pairs)}`);
}

/**
 * @param {string} name
 * @param {object | string} body A string is JSON already.
 * @returns {Promise<Status>}
 */
export function post(name, body) {
  return ask(name, { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body) });
}
