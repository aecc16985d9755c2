// The data and the traffic of a made-up web shop, for the screenshots.

import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {Awaited<ReturnType<typeof import("./harness.js").startBroker>>} Broker */

/**
 * @template T
 * @param {number} n
 * @param {(i: number) => T} make
 */
const times = (n, make) => Array.from({ length: n }, (_, i) => make(i));
const names = ["ada", "grace", "linus", "margaret", "dennis", "barbara"];

/** @param {number} i */
const email = (i) =>
  JSON.stringify({ to: `${names[i % 6]}@example.org`, template: ["receipt", "welcome", "reset"][i % 3], order: 48200 + i, items: [{ sku: `A-${i % 97}`, price: 19.9 }], urgent: i % 5 === 0 });

/** @param {number} i */
const order = (i) => ["type", ["placed", "paid", "shipped"][i % 3], "order", JSON.stringify({ id: 48200 + i, customer: names[i % 6], total: (i % 90) + 9.5 })];

/** @param {Broker} broker */
export async function stock(broker) {
  const redis = broker.connect("admin");
  await redis("POLICY", "SET", "jobs:*", "MAX-DELIVERIES", 2, "MAX-LEN", 1_000_000);
  await redis("POLICY", "SET", "orders", "ACK-WAIT", 600_000, "BACKOFF", 1000, "MAX-BACKOFF", 60_000, "MAX-DELIVERIES", 5, "MAX-AGE", 7 * 86_400_000);
  await redis("POLICY", "SET", "alerts.*", "CAPTURE", "alerts");

  const queues = { email: 12_408, thumbnails: 3150, webhooks: 862, invoices: 240, exports: 17 };
  for (const [name, n] of Object.entries(queues)) await redis("LPUSH", `jobs:${name}`, ...times(n, email));
  await redis("RPUSH", "jobs:thumbnails", Buffer.concat(times(400, (i) => createHash("sha256").update(String(i)).digest())), "resize cat.jpg 320x200");
  await Promise.all(times(180, (i) => redis("LPUSH", `tenant:${1000 + i}:sync`, ...times(1 + (i % 7), email))));
  await Promise.all(times(325, (i) => redis("QPUSH", i % 4 ? "jobs:email" : "jobs:invoices", email(i), "DELAY", 600_000 + 9000 * i)));
  for (const key of ["jobs:webhooks", "jobs:webhooks", "jobs:email", "jobs:email"]) {
    for (const [, receipt] of await redis("QLEASE", 1, 60_000, 1, key, "COUNT", key === "jobs:email" ? 3 : 11)) await redis("QNACK", key, receipt);
  }
  for (const [name, n] of Object.entries({ email: 16, webhooks: 8, invoices: 4 })) await redis("QLEASE", 1, 900_000, 1, `jobs:${name}`, "COUNT", n);

  const began = Date.now() - 3_600_000;
  for (const [key, n] of Object.entries({ orders: 9000, payments: 5200, clicks: 21_000, audit: 740 })) {
    await Promise.all(times(n, (i) => redis("XADD", key, Math.floor(began + (3_590_000 * i) / n), ...order(i))));
  }
  /** @type {[string, string, number][]} */
  const groups = [["orders", "billing", 8800], ["orders", "shipping", 8990], ["orders", "analytics", 6100], ["payments", "ledger", 5150], ["clicks", "rollup", 20_400]];
  for (const [key, group, done] of groups) {
    await redis("XGROUP", "CREATE", key, group, 0);
    await redis("XREADGROUP", "GROUP", group, `${group}-1`, "COUNT", done, "NOACK", "STREAMS", key, ">");
    for (const i of [1, 2, 3]) await redis("XREADGROUP", "GROUP", group, `${group}-${i}`, "COUNT", i + 1, "STREAMS", key, ">");
  }

  await redis("CONFIG", "SET", "slowlog-log-slower-than", 1000);
  await redis("HSET", "catalog:prices", ...times(9000, (i) => [`A-${i}`, i / 10]).flat());
  await redis("ZADD", "bestsellers", ...times(6000, (i) => [i % 313, `A-${i}`]).flat());
  await redis("SET", "page:/home", "x".repeat(300_000));
  await redis("LRANGE", "jobs:email", 0, -1);
  await redis("CONFIG", "SET", "slowlog-log-slower-than", 10_000);

  for (const i of [1, 2, 3]) await broker.connect(`web-${i}`)("SUBSCRIBE", "cache.invalidate", `chat.room.${i}`, "alerts.stock");
  for (const i of [1, 2]) broker.connect(`mailer-${i}`)("BRPOP", "jobs:reminders", 0).catch(() => {});
}

/**
 * Pushes and pops in waves, until the broker is gone.
 * @param {Broker} broker
 */
export async function trade(broker) {
  const [shop, worker] = [broker.connect("shop"), broker.connect("thumbnailer")];
  try {
    for (let step = 0; ; step++) {
      const wave = (/** @type {number} */ lag) => Math.round(130 + 70 * Math.sin(Date.now() / 4000 - lag) + 25 * Math.sin(Date.now() / 1300 - lag));
      await Promise.all([
        sleep(100),
        ...times(wave(0), (i) => shop("LPUSH", "jobs:search-index", email(i))),
        ...times(wave(0.9), () => worker("RPOP", "jobs:search-index")),
        shop("INCR", `visits:${step % 3}`),
      ]);
    }
  } catch {
    // The broker is gone.
  }
}
