// Feeds and works a stream through ioredis's Sentinel connector.
import { Redis } from "ioredis";
import { feed, group, report } from "./harness.js";

const stream = process.env.STREAM!;
const client = new Redis(group!).on("error", console.error);

// It also reads its own pending entries: those whose delivery was stored, but whose reply was lost.
async function work(): Promise<void> {
  for (const from of ["0", ">"]) {
    const read = await client.xreadgroup("GROUP", "workers", "a", "BLOCK", 0, "STREAMS", stream, from);
    const [[, entries]] = read as [string, [string, string[]][]][];
    for (const [id, [, job]] of entries) {
      report("ran", Number(job));
      await client.xack(stream, "workers", id);
    }
  }
}

if (process.argv[2] === "feed") {
  await feed(10, (job) => client.xadd(stream, "*", "job", job));
} else {
  for (;;) await work().catch(console.error);
}
