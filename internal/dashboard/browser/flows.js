// The dashboard's main flows, each with a broker of its own.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { after, describe, it } from "node:test";

import { inGroup, launchBrowser, listen, patience, pretend, startBroker } from "./harness.js";

/** @import { Page } from "playwright-core" */

const browser = await launchBrowser();

/** @param {Page} page */
const user = (page) => ({
  /** @param {string | RegExp} text */
  sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
  /** @param {string | RegExp} name */
  clicks: (name) => page.getByRole("button", { name, exact: true }).or(page.getByRole("link", { name, exact: true })).first().click(),
  /** @param {string} label @param {string} text */
  types: (label, text) => page.getByLabel(new RegExp(`^${label}`)).and(page.locator("input, textarea")).fill(text),
  /** @param {string} name */
  confirms: async (name) => {
    await page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
  },
  /** @param {string} label @param {string} value */
  seesTile: (label, value) => page.locator(".tiles > div", { has: page.getByText(label, { exact: true }) }).getByText(value, { exact: true }).waitFor(),
});

/**
 * A flow also fails if the page throws, breaks its content policy, or asks any other origin for something.
 * @param {string} name
 * @param {(stage: { page: Page, you: ReturnType<typeof user>, broker: Awaited<ReturnType<typeof startBroker>>,
 *   redis: ReturnType<Awaited<ReturnType<typeof startBroker>>["connect"]>, open: (place?: string) => Promise<unknown> }) => Promise<void>} run
 */
const flow = (name, run) =>
  it(name, async (test) => {
    const [broker, page] = await Promise.all([startBroker(), browser.newContext().then((context) => context.newPage())]);
    test.after(() => page.context().close().finally(broker.close)); // even if the flow never returns
    /** @type {string[]} */
    const faults = [];
    page.context().setDefaultTimeout(patience);
    page.on("pageerror", (error) => faults.push(String(error.stack)));
    page.on("console", (message) => /Content Security Policy|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => request.url().includes(broker.url) || faults.push(request.url()));
    try {
      await run({ page, you: user(page), broker, redis: broker.connect("tester"), open: (place = "") => page.goto(`${broker.url}#/${place}`) });
      assert.deepEqual(faults, []);
    } catch (error) {
      console.error(name, faults, await page.locator("body").innerText());
      throw error;
    }
  });

describe("the dashboard", { concurrency: 3 }, () => {
  after(() => browser.close());

  flow("says what to type first, and then charts what happens", async ({ page, you, broker, redis, open }) => {
    await open();
    await you.sees(`redis-cli -p ${broker.port} LPUSH jobs hello`);
    await redis("LPUSH", "jobs", "a", "b", "c");
    await you.seesTile("Ready", "3");
    const traffic = setInterval(() => redis("LMOVE", "jobs", "jobs", "LEFT", "RIGHT").catch(() => {}), 20);
    try {
      for (const title of ["Messages per second", "Sync latency", "Memory", "Disk"]) {
        await page.getByRole("figure", { name: title }).locator(".legend b", { hasText: /[1-9]/ }).first().waitFor();
      }
    } finally {
      clearInterval(traffic);
    }
  });

  flow("searches, sorts and opens queues by keyboard", async ({ page, you, redis, open }) => {
    await Promise.all(Array.from({ length: 60 }, (_, i) => redis("LPUSH", `queue:${i}`, ...Array(i + 1).fill("job"))));
    await open();
    await you.seesTile("Ready", "1,830");
    await page.keyboard.type("gq");
    await you.sees("1–50 of 60");
    await you.clicks("Next");
    await you.sees("51–60 of 60");
    await you.clicks("Ready");
    await page.locator("tbody tr:first-child", { hasText: "queue:0" }).waitFor();
    await page.keyboard.type("/:4");
    await page.locator("tbody tr:first-child", { hasText: "queue:4" }).waitFor();
    for (const key of ["ArrowDown", "j", "Enter"]) await page.keyboard.press(key);
    await you.seesTile("Ready", "41");
    await page.goBack();
    await page.locator("tbody tr:first-child", { hasText: "queue:4" }).waitFor();

    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await page.keyboard.press("t");
    assert.notEqual(await background(), light);
    await page.setViewportSize({ width: 360, height: 700 });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  });

  flow("publishes, pages, and purges only after a confirmation", async ({ page, you, redis, open }) => {
    await redis("LPUSH", "jobs", ...Array.from({ length: 20 }, (_, i) => `job ${i}`));
    await open("queue?key=jobs");
    await you.clicks("Publish a test message");
    const message = '{"id":12345678901234567890,"path":"C:\\\\x41","tags":[]}';
    await you.types("Message", message);
    await you.confirms("Publish");
    assert.equal(await redis("LINDEX", "jobs", 0), message);
    await you.clicks("Next");
    await you.clicks(/^-21/);
    assert.equal(await page.locator(".payload").textContent(), '{\n  "id": 12345678901234567890,\n  "path": "C:\\\\x41",\n  "tags": []\n}');
    await you.confirms("Close");

    await you.seesTile("Ready", "21");
    await you.clicks("Purge");
    await you.sees("21 ready");
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    assert.equal(await redis("LLEN", "jobs"), 21);
    await you.clicks("Purge");
    await you.confirms("Purge");
    assert.equal(await redis("EXISTS", "jobs"), 0);
  });

  flow("keeps names and payloads text, whatever their bytes and size", async ({ page, you, redis, open }) => {
    const markup = "<img src=x onerror=alert(1)>";
    const binary = Buffer.alloc(3 << 20, "\xff\x00ab", "latin1");
    await redis("LPUSH", Buffer.from(`\xff#?&${markup}`, "latin1"), markup, binary);
    await redis("CLIENT", "SETNAME", "<b>bold</b>");
    await open("queues");
    await you.clicks(`\\xff#?&${markup}`);
    await you.clicks(/^-1 <img/);
    assert.equal(await page.locator(".payload").textContent(), markup);
    await you.confirms("Close");
    await you.clicks(/^-2 ff 00 61 62/);
    await you.sees("first 256 KB of 3 MB");
    const [download] = await Promise.all([page.waitForEvent("download"), you.clicks("Download")]);
    assert.ok(readFileSync(await download.path()).equals(binary));
    assert.equal(await page.locator("main img, dialog img").count(), 0);
    await open("clients");
    await you.sees("<b>bold</b>");
  });

  flow("sets a policy, settles jobs, and sends dead letters back", async ({ page, you, redis, open }) => {
    await open("policies");
    await you.clicks("New policy");
    await you.types("Pattern", "job*");
    await you.types("MAX-DELIVERIES", "1");
    await you.types("MAX-LEN", "10");
    await you.confirms("Save");
    await you.clicks("Edit job*");
    await you.types("MAX-LEN", "");
    await you.confirms("Save");
    assert.deepEqual(await redis("POLICY", "LIST"), ["job*", ["max-deliveries", 1]]);

    await redis("LPUSH", "jobs", "done", "failed");
    await redis("QLEASE", 1, 600_000, 1, "jobs", "COUNT", 2);
    await redis("QPUSH", "jobs", "later", "DELAY", 600_000);
    await open("queue?key=jobs");
    await you.clicks("Delayed");
    await you.clicks(/^Withdraw /);
    await you.confirms("Withdraw");
    await you.clicks("Leased");
    await you.clicks(/^Acknowledge /);
    await you.confirms("Acknowledge");
    await you.seesTile("Leased", "1");
    await page.getByRole("button", { name: /^done/ }).waitFor({ state: "detached" });
    await you.clicks(/^Release /);
    await you.confirms("Release");

    await you.clicks("Queues");
    await you.seesTile("Dead letters", "1");
    await you.seesTile("Ready", "0");
    await you.clicks("jobs");
    await you.clicks("Send dead letters back");
    await you.confirms("Send back");
    assert.deepEqual(await redis("LRANGE", "jobs", 0, -1), ["failed"]);
  });

  flow("shows a stream's groups, and acknowledges and claims", async ({ you, redis, open }) => {
    for (const id of ["1-1", "2-1", "3-1"]) await redis("XADD", "events", id, "what", `event ${id}`);
    await redis("XGROUP", "CREATE", "events", "workers", 0);
    await redis("XREADGROUP", "GROUP", "workers", "ann", "COUNT", 2, "STREAMS", "events", ">");
    await open("streams");
    await you.clicks("events");
    await you.clicks("workers");
    await you.seesTile("Lag", "1");
    await you.clicks("2-1");
    await you.sees("event 2-1");
    await you.confirms("Close");
    await you.clicks("Acknowledge 1-1");
    await you.confirms("Acknowledge");
    await you.clicks("Claim 2-1");
    await you.types("For consumer", "bob");
    await you.confirms("Claim");
    assert.deepEqual(await redis("XPENDING", "events", "workers"), [1, "2-1", "2-1", [["bob", "1"]]]);

    await you.clicks("events");
    await you.clicks("Publish a test message");
    await you.confirms("Publish");
    await you.seesTile("Entries", "4");
    await you.clicks("Purge");
    await you.confirms("Purge");
    assert.deepEqual([await redis("XLEN", "events"), (await redis("XPENDING", "events", "workers"))[0]], [0, 0]);
  });

  flow("shows channels, clients, keys and the slow log", async ({ you, broker, redis, open }) => {
    await broker.connect("listener")("SUBSCRIBE", "news");
    await redis("CONFIG", "SET", "slowlog-log-slower-than", 0);
    await redis("SET", "large", "x".repeat(100_000));
    await open("channels");
    await you.clicks("Publish to news");
    await Promise.all([you.sees("reached 1 subscriber"), you.confirms("Publish")]); // that is shown only for a while
    await you.clicks("Clients");
    await you.sees("1 subscription");
    await you.clicks("Slow log");
    await you.sees('PUBLISH news {"test": true}');
    await you.clicks("Keys");
    await you.sees("large");
  });

  flow("ranks the hottest keys", async ({ page, you, open }) => {
    // What Redis 8.8 answers. The order of real measurements would depend on timing.
    const measured = { "tracking-active": 0, "collection-duration-ms": 10_000, "by-cpu-time-us": ["a", 8000, "q", 600], "by-net-bytes": ["q", 2048, "b", 32] };
    await page.route("**/api/read*", (route) => route.fulfill({ json: [measured] }));
    await open("keys");
    await you.sees("Measured over 10 s");
    const rows = await page.getByRole("region", { name: "Hottest keys" }).locator("tbody tr").allInnerTexts();
    assert.deepEqual(rows, ["a\t–\t8 ms", "q\t2 KB\t600 µs", "b\t32 B\t–"]);
  });

  flow("signs in, explains refusals, and signs out when the password changes", async ({ page, you, redis, open }) => {
    await redis("LPUSH", "jobs", "a");
    await redis("ACL", "SETUSER", "viewer", "on", ">sécret", "~*", "+@read");
    await redis("CONFIG", "SET", "requirepass", "admin");
    await open("queue?key=jobs");
    await you.types("User", "viewer");
    await you.types("Password", "guess");
    await page.keyboard.press("Enter");
    await you.sees("That user or password is wrong");
    await you.types("Password", "sécret");
    await page.keyboard.press("Enter");
    await you.seesTile("Ready", "1");
    await you.clicks("Purge");
    await page.getByRole("dialog").getByRole("button", { name: "Purge" }).click();
    await you.sees("no permissions to run the 'unlink' command");
    assert.deepEqual(await page.context().cookies(), []);
    await redis("ACL", "SETUSER", "viewer", "resetpass", ">other");
    await you.sees("Your session has ended");
    assert.equal(await page.getByText("jobs").count(), 0);
  });

  flow("says when the broker is down, and goes on when it is back", async ({ page, you, broker, redis, open }) => {
    await redis("LPUSH", "jobs", "a");
    await open("queues");
    await you.seesTile("Ready", "1");
    await broker.kill();
    await you.sees("The broker does not answer");
    await broker.start();
    await broker.connect()("LPUSH", "jobs", "b");
    await you.seesTile("Ready", "2");
    await page.getByRole("alert").waitFor({ state: "detached" });
  });

  flow("shows a group", async ({ page, you, open }) => {
    await pretend(page, inGroup);
    await open();
    await you.sees("Make changes on the leader, a.");
    await you.clicks("Group");
    await you.seesTile("Online", "2 of 4");
    await page.unrouteAll({ behavior: "wait" });
  });

  flow("shows the server that it follows, and why nothing can be changed", async ({ page, you, redis, open }) => {
    const master = await startBroker();
    try {
      await master.connect()("LPUSH", "jobs", "a");
      await redis("REPLICAOF", "127.0.0.1", master.port);
      await open("group");
      await you.seesTile("Link", "up");
      await open("queue?key=jobs");
      await you.seesTile("Ready", "1");
      await you.clicks("Publish a test message");
      await page.getByRole("dialog").waitFor();
      await page.keyboard.press("Control+Enter");
      await you.sees("This broker is read-only.");
    } finally {
      await master.close();
    }
  });

  flow("lets a page on another port neither read nor change anything", async ({ page, broker, redis }) => {
    await redis("LPUSH", "jobs", "a");
    const site = createServer((_, response) => response.setHeader("Content-Type", "text/html").end("<body>"));
    const other = await page.context().newPage();
    try {
      await other.goto(`http://127.0.0.1:${await listen(site)}/`);
      const answers = await other.evaluate((url) => {
        const request = { method: "POST", body: '{"words":["UNLINK","jobs"]}', headers: { "Content-Type": "application/json" } };
        const attempts = [fetch(`${url}api/act`, request), fetch(`${url}api/act`, { ...request, mode: "no-cors" }), fetch(url)];
        return Promise.all(attempts.map((attempt) => attempt.then((response) => response.text()).catch(() => "")));
      }, broker.url);
      assert.deepEqual(answers, ["", "", ""]);
      assert.equal(await redis("LLEN", "jobs"), 1);
    } finally {
      site.close().closeAllConnections();
    }
  });
});
