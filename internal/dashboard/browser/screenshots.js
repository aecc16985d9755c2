// Pictures every page, in light and in dark, into the directory that is its argument.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { following, inGroup, launchBrowser, patience, pretend, startBroker } from "./harness.js";
import { stock, trade } from "./shop.js";

const [browser, broker] = await Promise.all([launchBrowser(), startBroker()]);
const page = await browser.newPage({ viewport: { width: 1280, height: 920 } });
page.setDefaultTimeout(patience);
page.on("pageerror", (error) => console.error(error));

/** @param {string} name */
async function picture(name) {
  await sleep(1200); // for its requests
  for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(process.argv[2], `${name}-${colorScheme}.png`) });
  }
}

/**
 * @param {string} name
 * @param {string} place
 * @param {(string | RegExp)[]} buttons to click first
 */
async function visit(name, place, ...buttons) {
  await page.keyboard.press("Escape");
  await page.goto(`${broker.url}#/${place}`);
  for (const button of buttons) await page.getByRole("button", { name: button }).first().click();
  await page.mouse.move(0, 0);
  await picture(name);
}

try {
  await page.goto(broker.url);
  await sleep(3000);
  await picture("empty");
  await stock(broker);
  trade(broker);
  await page.reload();
  await sleep(32_000); // for the charts to fill
  await picture("overview");
  for (const place of ["queues", "streams", "channels", "policies", "clients", "slowlog"]) await visit(place, place);
  await visit("keys", "keys", /^Measure/);
  await visit("policy", "policies", "Edit orders");
  await visit("queue", "queue?key=jobs:email");
  await visit("message", "queue?key=jobs:email", /^-1 /);
  await visit("publish", "queue?key=jobs:email", "Publish a test message");
  await visit("purge", "queue?key=jobs:email", "Purge");
  await visit("leased", "queue?key=jobs:email", "Leased");
  await visit("binary", "queue?key=jobs:thumbnails", /^-2 /);
  await visit("stream", "stream?key=orders");
  await visit("consumers", "consumers?key=orders&group=billing");
  await visit("shortcuts", "streams", "Shortcuts");

  await page.setViewportSize({ width: 390, height: 900 });
  await visit("narrow-overview", "");
  await visit("narrow-queue", "queue?key=jobs:email");
  await page.setViewportSize({ width: 1280, height: 920 });

  for (const [name, fields] of Object.entries({ group: inGroup, following })) {
    await pretend(page, fields);
    await visit(name, "group");
    await page.unrouteAll({ behavior: "wait" });
  }
  await visit("sign-in", "queues", "Sign in");
  await page.reload();
  await sleep(1200);
  await broker.kill();
  await picture("down");
} finally {
  await browser.close();
  await broker.close();
}
