// What the programs share. Their roles and reports are described in ../doc.go.
import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

assert(process.env.REDIS_URL, "REDIS_URL must name the server");
export const url: string = process.env.REDIS_URL;

export const incrementBy = "return redis.call('INCRBY', KEYS[1], ARGV[1])";

export function report(word: string, n: number): void {
  console.log(`${word} ${n}`);
}

export async function until(done: () => Promise<boolean>): Promise<void> {
  while (!(await done())) await sleep(50);
}

/** Has the test kill the server and start it again. */
export async function crash(): Promise<void> {
  report("crash", 1);
  await once(process.stdin, "data");
  process.stdin.destroy();
}
