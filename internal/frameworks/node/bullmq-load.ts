// Keeps as many jobs in flight as its argument says, for a fixed time, and reports how many finished.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { Queue, Worker } from "bullmq";
import { report, url } from "./harness.js";

const milliseconds = 1300;
const inFlight = Number(process.argv[2]);

const connection = { url };
const queue = new Queue("load", { connection });
const worker = new Worker("load", async () => ({ sent: true }), { connection, concurrency: inFlight });
const lanes = new EventEmitter();
worker.on("completed", (job) => lanes.emit(job.data.lane));

const before = await queue.getCompletedCount();
const end = Date.now() + milliseconds;
let finished = 0;

async function keepBusy(lane: string): Promise<void> {
  for (; Date.now() < end; finished++) {
    await Promise.all([once(lanes, lane), queue.add("email", { lane, to: "ada@example.org", subject: "Welcome" })]);
  }
}

await Promise.all(Array.from({ length: inFlight }, (_, lane) => keepBusy(String(lane))));
assert.equal(await queue.getCompletedCount(), before + finished);
report("finished", finished);
await Promise.all([worker.close(), queue.close()]);
