// Starts an example, and opens the page that it serves.

import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test as base, expect } from "@playwright/test";

/** @import { ChildProcess } from "node:child_process" */
/** @import { Fixtures, Page, PlaywrightTestArgs } from "@playwright/test" */

const EXAMPLES = join(process.env.CARGO_TARGET_DIR ?? join(import.meta.dirname, "../../target"), "debug/examples");

/** @type {Fixtures<{ open: (example: string, ...flags: string[]) => Promise<ChildProcess> }, object, PlaywrightTestArgs>} */
const fixtures = {
  async open({ page }, use) {
    /** @type {ChildProcess[]} */
    const programs = [];
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (it) => it.text().includes("Content Security Policy") && faults.push(it.text()));
    await use(async (example, ...flags) => {
      const program = spawn(join(EXAMPLES, example), flags, { stdio: ["ignore", "pipe", "inherit"] });
      programs.push(program);
      for await (const line of createInterface(program.stdout)) {
        const url = line.replace("explorer ", "");
        page.on("request", (it) => it.url().startsWith(url) || faults.push(`a request to ${it.url()}`));
        await page.goto(url);
        return program;
      }
      throw new Error(`${example} has printed no address`);
    });
    for (const program of programs) program.kill();
    expect(faults).toEqual([]);
  },
};

export const test = base.extend(fixtures);

/** A digest of the map's pixels, and the number of their colours. @param {Page} page */
export const picture = (page) =>
  page.locator(".stage canvas").evaluate((/** @type {HTMLCanvasElement} */ canvas) => {
    const image = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height);
    const pixels = new Uint32Array(image?.data.buffer ?? new ArrayBuffer());
    return { digest: pixels.reduce((sum, it) => (Math.imul(sum, 31) + it) | 0, 0), colours: new Set(pixels).size };
  });
