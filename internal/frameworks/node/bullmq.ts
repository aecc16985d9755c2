import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { FlowProducer, type Job, Queue, QueueEvents, Worker } from "bullmq";
import { feed, group, report, until, url } from "./harness.js";

const options = { connection: group ?? { url } };

const handlers: Record<string, (job: Job<number>) => Promise<number | void>> = {
  square: async (job) => job.data ** 2,
  sum: async (job) => Object.values(await job.getChildrenValues<number>()).reduce((a, b) => a + b),
  clock: async () => Date.now(),
  async flaky(job) {
    await job.log(`attempt ${job.attemptsMade}`);
    if (job.attemptsMade < job.data) throw new Error("not yet");
    return job.attemptsMade;
  },
  async numbered(job) {
    report("ran", job.data);
    await sleep(10);
  },
};

function work(): void {
  for (const queue of ["jobs", "parts"]) {
    new Worker<number>(queue, (job) => handlers[job.name](job), options).on("error", console.error);
  }
}

async function tour(queue: Queue<number>): Promise<void> {
  const events = new QueueEvents("jobs", { ...options, lastEventId: "0" });
  const flows = new FlowProducer(options);
  const result = async (job: Job | Promise<Job>): Promise<number> => (await job).waitUntilFinished(events);

  assert.equal(await result(queue.add("square", 7)), 49);

  const due = Date.now() + 1000;
  assert((await result(queue.add("clock", 0, { delay: 1000 }))) >= due);

  const retried = await queue.add("flaky", 2, { attempts: 3, backoff: { type: "exponential", delay: 100 } });
  assert.equal(await result(retried), 2);
  assert.deepEqual((await queue.getJobLogs(retried.id!)).logs, ["attempt 0", "attempt 1", "attempt 2"]);
  await assert.rejects(result(queue.add("flaky", 2, { attempts: 2 })), /not yet/);

  // A parent waits for children, here in another queue, and reads their results.
  const squares = (...numbers: number[]) => numbers.map((data) => ({ name: "square", queueName: "parts", data }));
  const flow = await flows.add({
    name: "sum",
    queueName: "jobs",
    children: [...squares(1, 2), { name: "sum", queueName: "parts", children: squares(3, 4) }],
  });
  assert.equal(await result(flow.job), 30);

  await queue.pause();
  const order: string[] = [];
  const ranked = await queue.addBulk([2_000_000, 1, 1_999_999].map((priority) => ({ name: "square", data: 0, opts: { priority } })));
  events.on("completed", ({ jobId }) => ranked.some((job) => job.id === jobId) && order.push(jobId));
  await queue.resume();
  await until(async () => order.length === ranked.length);
  assert.deepEqual(order, [ranked[1].id, ranked[2].id, ranked[0].id]);

  const once = { delay: 3_600_000, deduplication: { id: "once" } };
  const first = await queue.add("square", 5, once);
  assert.equal((await queue.add("square", 6, once)).id, first.id);
  await first.promote();
  assert.equal(await result(first), 25);

  await queue.upsertJobScheduler("tick", { every: 200, limit: 3 }, { name: "clock" });
  await until(async () => (await queue.getCompletedCount()) === 11);
  assert.deepEqual(await queue.getJobCounts("failed", "delayed", "active"), { failed: 1, delayed: 0, active: 0 });
  assert.equal(await queue.getWorkersCount(), 1);
  assert.equal((await queue.clean(0, 0, "failed")).length, 1);
  await queue.obliterate();
  assert.equal(await queue.getCompletedCount(), 0);

  await Promise.all([events.close(), flows.close()]);
}

async function produce(queue: Queue<number>, from: number, to: number): Promise<void> {
  for (let n = from; n < to; n++) {
    await queue.add("numbered", n, n % 10 === 0 ? { delay: 3_600_000 } : {});
    report("accepted", n);
  }
}

async function audit(queue: Queue<number>): Promise<void> {
  await until(async () => (await queue.getWaitingCount()) === 0);
  for (const job of await queue.getJobs(["active", "delayed"])) report("held", job.data);
}

const [role, ...numbers] = process.argv.slice(2);
if (role === "work") {
  work();
} else {
  const roles: Record<string, (queue: Queue<number>, ...numbers: number[]) => Promise<void>> = {
    tour,
    produce,
    audit,
    feed: (queue) => feed(40, (job) => queue.add("numbered", job)), // slower than the worker
  };
  const queue = new Queue<number>("jobs", options).on("error", console.error);
  await roles[role](queue, ...numbers.map(Number));
  await queue.close();
}
