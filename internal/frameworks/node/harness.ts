// What the programs share. Their roles and reports are described in ../doc.go.
import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

const { REDIS_URL, SENTINELS, PASSWORD } = process.env;
assert(REDIS_URL || SENTINELS, "REDIS_URL must name the server, or SENTINELS a group");
export const url: string = REDIS_URL ?? "";

/** The options with which ioredis, and so BullMQ, follows the group. */
export const group = SENTINELS
  ? {
      name: "broker",
      sentinels: SENTINELS.split(",").map((address) => address.split(":")).map(([host, port]) => ({ host, port: Number(port) })),
      password: PASSWORD,
      sentinelPassword: PASSWORD,
    }
  : undefined;

export const incrementBy = "return redis.call('INCRBY', KEYS[1], ARGV[1])";

export function report(word: string, n: number): void {
  console.log(`${word} ${n}`);
}

export async function until(done: () => Promise<boolean>): Promise<void> {
  while (!(await done())) await sleep(50);
}

export async function feed(pause: number, enqueue: (job: number) => Promise<unknown>): Promise<void> {
  for (;;) {
    const job = Date.now();
    await enqueue(job).then(() => report("accepted", job), console.error);
    await sleep(pause);
  }
}

/** Has the test kill the server and start it again. */
export async function crash(): Promise<void> {
  report("crash", 1);
  await once(process.stdin, "data");
  process.stdin.destroy();
}
