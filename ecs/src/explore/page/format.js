// Values as people read them.

/** @param {number} count */
export const counted = (count) => count.toLocaleString("en");

/** @param {number} value @param {number} digits */
export const rounded = (value, digits = 3) =>
  `${Math.abs(value) >= 10 ** digits && Math.abs(value) < 1e15 ? Math.round(value) : Number(value.toPrecision(digits))}`;

/** @param {number} milliseconds */
export const duration = (milliseconds) =>
  milliseconds < 1 ? `${rounded(milliseconds * 1000)} µs` : `${rounded(milliseconds)} ms`;

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 3);
  return `${rounded(bytes / 1000 ** power)} ${["B", "kB", "MB", "GB"][power]}`;
}

/** A type's name without its paths. @param {string} name */
export const shortType = (name) => name.replaceAll(/\w+::/g, "");

/**
 * The members of a struct, or none for any other value.
 * @param {unknown} value
 * @returns {[string, unknown][]}
 */
export function membersOf(value) {
  const isStruct = typeof value === "object" && value && !Array.isArray(value) && !JSON.isRawJSON?.(value);
  return isStruct && !("$text" in value) ? Object.entries(value) : [];
}

/** The `Debug` text that stands for a value without JSON. @param {unknown} value */
export const standIn = (value) => (typeof value === "object" && value && "$text" in value ? `${value.$text}` : null);

/**
 * @param {unknown} value
 * @returns {string}
 */
export function readable(value) {
  if (value === null) return "none";
  if (typeof value === "string") return value || '""';
  if (typeof value === "number") return rounded(value, 6);
  if (Array.isArray(value)) return `[${value.map(readable).join(", ")}]`;
  const members = membersOf(value).map(([name, member]) => `${name}: ${readable(member)}`);
  return members.length > 0 ? `{ ${members.join(", ")} }` : (standIn(value) ?? JSON.stringify(value));
}
