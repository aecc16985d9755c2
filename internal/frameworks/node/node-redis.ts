import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { createClient, WatchError } from "redis";
import { crash, incrementBy, until, url } from "./harness.js";

const connect = () => createClient({ url }).on("error", console.error).connect();
const client = await connect();
const other = await connect();
const increment = () => client.eval(incrementBy, { keys: ["count"], arguments: ["2"] });

const replies = await client.multi().hSet("user", { name: "Ada" }).zAdd("scores", { score: 1.5, value: "Ada" }).exec();
assert.deepEqual(replies, [1, 1]);
assert.deepEqual(await client.zRangeWithScores("scores", 0, -1), [{ score: 1.5, value: "Ada" }]);
assert.equal(await increment(), 2);

await client.watch("count");
await other.incr("count");
await assert.rejects(client.multi().del("count").exec(), WatchError);

const popped = other.blPop("jobs", 0);
await client.rPush("jobs", ["a", "b"]);
assert.deepEqual(await popped, { key: "jobs", element: "a" });

await client.xGroupCreate("events", "mailers", "$", { MKSTREAM: true });
const id = await client.xAdd("events", "*", { to: "Ada" });
await client.xReadGroup("mailers", "a", { key: "events", id: ">" });
const inbox = new EventEmitter();
await other.subscribe("news", (text) => inbox.emit("message", text));

await crash();
await until(async () => client.isReady && (await client.ping().catch(console.error)) === "PONG");
assert.deepEqual({ ...(await client.hGetAll("user")) }, { name: "Ada" });
assert.deepEqual(await client.lRange("jobs", 0, -1), ["b"]);
assert.equal(await increment(), 5);
assert.equal(await client.xAck("events", "mailers", id), 1);

const message = once(inbox, "message");
await until(async () => (await client.publish("news", "hello")) === 1);
assert.deepEqual(await message, ["hello"]);

await Promise.all([client.close(), other.close()]);
