import { expect } from "@playwright/test";
import { picture, test } from "./fixture.js";

for (const [example, size, label] of [
  ["ecosystem", "--creatures=2000", "Grazer"],
  ["arena", "--fighters=500", "Turret"],
  ["wolf_sheep", "--set=side=40", "Wolf"],
]) {
  test(`the first screen of ${example} shows it moving`, async ({ page, open }) => {
    await open(example, "--explore", size);
    await expect(page.getByRole("group", { name: "Legend" })).toContainText(label);
    await expect.poll(async () => (await picture(page)).colours).toBeGreaterThan(4);
    const first = await picture(page);
    await expect.poll(() => picture(page)).not.toEqual(first);
  });
}

test("a study restarts with what its sliders say", async ({ page, open }) => {
  await open("wolf_sheep", "--explore", "--set=side=40");
  await page.getByRole("button", { name: "Pause" }).click();
  await page.getByLabel("regrow", { exact: true }).fill("300");
  await page.getByRole("button", { name: "Restart with these" }).click();
  await expect(page.getByRole("alert")).toContainText("regrow");

  await page.getByLabel("regrow", { exact: true }).fill("30");
  await page.getByLabel("wolves slider").fill("120");
  await page.getByRole("button", { name: "Restart with these" }).click();
  await expect(page.getByLabel("Tick", { exact: true })).toHaveText("0");
  await page.getByRole("link", { name: "Plots" }).click();
  await expect(page.getByRole("region", { name: "wolves", exact: true }).locator(".u-value").last()).toHaveText("120");
});
