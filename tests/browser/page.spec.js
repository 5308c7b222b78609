import { expect } from "@playwright/test";
import { picture, test } from "./fixture.js";

/** @import { Page } from "@playwright/test" */

const MARKUP = "<img src=x onerror=alert(1)>";

const button = (/** @type {Page} */ page, /** @type {string} */ name) =>
  page.getByRole("button", { name, exact: true });
const selected = (/** @type {Page} */ page) => page.getByRole("region", { name: "Selected entity" });
const tick = (/** @type {Page} */ page) => page.getByLabel("Tick", { exact: true });

/** The one in the middle of the map. @param {Page} page */
async function selectTheStranger(page) {
  await page.locator("canvas[data-tick]").click();
  await expect(selected(page)).toContainText("Person#120v1");
}

/** @param {Page} page @param {string} name @param {string} text */
async function edit(page, name, text) {
  await button(page, `Edit ${name}`).click();
  await page.keyboard.type(text);
  await page.keyboard.press("Enter");
}

test("a world's strings stay text", async ({ page, open }) => {
  await open("explored");
  await selectTheStranger(page);
  await expect(selected(page)).toContainText(MARKUP);
  await expect(page.locator(".banner")).toHaveText(MARKUP);
  await page.getByText("rules Rules").click();
  await expect(page.getByRole("region", { name: "Resources" })).toContainText("<b>work</b>");
  await page.getByLabel("Colour by").selectOption("name");
  await expect(page.getByRole("group", { name: "Legend" })).toContainText("person 1");
  await page.getByRole("link", { name: "Entities" }).click();
  await page.getByRole("button", { name: "name", exact: true }).click();
  await expect(page.locator("main tbody tr").first()).toContainText(MARKUP);
  await expect(page.locator("img, b")).toHaveCount(1);
  await page.getByRole("link", { name: "Plots" }).click();
  await expect(page.locator("main .u-label").nth(1)).toHaveText(MARKUP);
  await expect(page.locator("img, b")).toHaveCount(1);
});

test("the map zooms, pans and follows the selected entity", async ({ page, open }) => {
  await open("explored");
  await selectTheStranger(page);
  /** @type {Frame | undefined} */
  let frame;
  await page.route("**/api/map?*", async (route) => {
    const response = await route.fetch();
    frame = (await response.json()) ?? frame;
    await route.fulfill({ response });
  });
  await page.mouse.wheel(0, -120);
  await button(page, "Step").click();
  await expect.poll(() => frame?.view).toMatchObject({ x: 50, y: 51 });
  const zoomed = frame?.view.scale ?? 0;

  await page.locator(".stage canvas").hover();
  await page.mouse.down();
  await page.mouse.move(100, 400);
  await page.mouse.up();
  await expect.poll(() => frame?.view.x).toBeGreaterThan(60);
  await button(page, "Show all").click();
  await expect.poll(() => frame?.view).toMatchObject({ x: 50, y: 50 });
  expect(frame?.view.scale).toBeLessThan(zoomed);
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("an edit keeps every digit, and a bad one is named", async ({ page, open }) => {
  await open("explored");
  await selectTheStranger(page);
  await expect(selected(page)).toContainText("18446744073709551606");
  await edit(page, "savings", "18446744073709551601");
  await expect(selected(page)).toContainText("18446744073709551601");
  await edit(page, "age", "256");
  await expect(page.getByRole("alert")).toContainText("age");
  await page.keyboard.press("Escape");
  await edit(page, "parent", "Person#3v1");
  await button(page, "Person#3v1").click();
  await expect(selected(page)).toContainText("Linked from Person.parent");
  await button(page, "Person#0v1").click();
  await expect(selected(page)).toContainText("Owes to");

  await page.getByText("rules Rules").click();
  await edit(page, "rules.wage", "40");
  await expect(button(page, "Edit rules.wage")).toBeFocused();
  await button(page, "Step").click();
  await expect(selected(page).locator(".field", { hasText: "savings" }).locator(".value")).toHaveText("40");
});

test("a table is filtered, sorted and paged", async ({ page, open }) => {
  await open("explored");
  await page.getByRole("link", { name: "Entities" }).click();
  await button(page, "Next page").click();
  await expect(page.locator(".pager")).toContainText("51 to 100 of 121");
  await page.getByLabel("Ill", { exact: true }).selectOption("in");
  await page.getByLabel("Filter").fill("agee > 1");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("no field `agee`");
  await page.getByLabel("Filter").fill("pos[0] >= 90");
  await page.keyboard.press("Enter");
  await button(page, "id").click();
  await expect(page.locator("main tbody th")).toHaveText([99, 96, 93, 90].map((it) => `Person#${it}v1`));
});

test("the keyboard does it all", async ({ page, open }) => {
  await open("explored");
  await page.locator("canvas[data-tick]").press("Enter");
  await expect(selected(page)).toContainText("Person#120v1");
  await page.keyboard.press("Escape");
  await expect(selected(page)).toHaveCount(0);
  await button(page, "Keep a snapshot").press("Enter");
  await expect(button(page, "Go back to tick 0")).toBeVisible();
  await page.keyboard.press("4");
  await expect(page.getByRole("row", { name: /^\d* ?earn/ })).toContainText("tiles of Person");
  await page.keyboard.press(".");
  await expect(tick(page)).toHaveText("1");
  await expect(page.getByRole("row", { name: /^\d* ?earn/ })).toContainText(/[µm]s/);
  await button(page, "Go back to tick 0").press("Enter");
  await expect(tick(page)).toHaveText("0");
  await page.getByRole("link", { name: "Map" }).press(" ");
  await expect(button(page, "Pause")).toBeVisible();
});

test("each view fits a narrow window, in light and in dark", async ({ page, open }) => {
  await page.setViewportSize({ width: 360, height: 700 });
  await open("explored");
  await selectTheStranger(page);
  const light = await picture(page);
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(page.locator("body")).toHaveCSS("background-color", "rgb(11, 14, 20)");
  await expect.poll(() => picture(page)).not.toEqual(light);
  for (const [name, content] of [
    ["Entities", "tbody tr"],
    ["Plots", ".uplot"],
    ["Systems", ".figures"],
    ["Map", "canvas"],
  ]) {
    await page.getByRole("link", { name }).click();
    await expect(page.locator(`main ${content}`).first()).toBeVisible();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  }
});

test("a page that may only watch has no controls, and says when the program has ended", async ({ page, open }) => {
  const program = await open("explored", "--watch");
  await expect(page.getByText("watch only")).toBeVisible();
  await page.getByText("rules Rules").click();
  await expect(page.getByText("<b>work</b>")).toBeVisible();
  await expect(page.getByRole("button", { name: /Pause|Edit|Keep/ })).toHaveCount(0);
  program.kill();
  await expect(page.getByText("The program has ended.")).toBeVisible();
  expect((await picture(page)).colours).toBeGreaterThan(2);
});
