import assert from "node:assert/strict";
import { once } from "node:events";
import { Redis } from "ioredis";
import { crash, incrementBy, until, url } from "./harness.js";

const client = new Redis(url);
const other = client.duplicate();

const replies = await client.multi().hset("user", { name: "Ada" }).zadd("scores", 1.5, "Ada").exec();
assert.deepEqual(replies, [[null, 1], [null, 1]]);
assert.equal(await client.zscore("scores", "Ada"), "1.5");
assert.equal(await client.eval(incrementBy, 1, "count", 2), 2);

await client.watch("count");
await other.incr("count");
assert.equal(await client.multi().del("count").exec(), null);

const popped = other.blpop("jobs", 0);
await client.rpush("jobs", "a", "b");
assert.deepEqual(await popped, ["jobs", "a"]);

await client.xgroup("CREATE", "events", "mailers", "$", "MKSTREAM");
const id = await client.xadd("events", "*", "to", "Ada");
const readFrom = (id: string) => client.xreadgroup("GROUP", "mailers", "a", "STREAMS", "events", id);
const events = [["events", [[id, ["to", "Ada"]]]]];
assert.deepEqual(await readFrom(">"), events);
await other.subscribe("news");

await crash();
assert.deepEqual(await client.hgetall("user"), { name: "Ada" });
assert.deepEqual(await client.lrange("jobs", 0, -1), ["b"]);
assert.equal(await client.eval(incrementBy, 1, "count", 2), 5);
assert.deepEqual(await readFrom("0"), events);

const message = once(other, "message");
await until(async () => (await client.publish("news", "hello")) === 1);
assert.deepEqual(await message, ["news", "hello"]);

await Promise.all([client.quit(), other.quit()]);
