// Two Socket.IO servers, each with one user, that know of each other only through the adapter.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createAdapter } from "@socket.io/redis-adapter";
import { createClient } from "redis";
import { Server } from "socket.io";
import { io, type Socket } from "socket.io-client";
import { crash, until, url } from "./harness.js";

function next(user: Socket, event: string): Promise<unknown> {
  return new Promise((resolve) => user.once(event, resolve));
}

async function startNode(name: string) {
  const clients = [createClient({ url }), createClient({ url })] as const;
  await Promise.all(clients.map((client) => client.on("error", console.error).connect()));

  const http = createServer().listen(0, "127.0.0.1");
  await once(http, "listening");
  const server = new Server(http, { adapter: createAdapter(...clients) });
  server.on("connection", (socket) => socket.join(name));

  const user = io(`http://127.0.0.1:${(http.address() as AddressInfo).port}`);
  user.on("who", (answer: (name: string) => void) => answer(name));
  await next(user, "connect");
  return { server, user, clients };
}

const east = await startNode("east");
const west = await startNode("west");

async function talk(): Promise<void> {
  // A PING is answered after the subscriptions that were sent before it.
  const clients = [...east.clients, ...west.clients];
  for (const client of clients) await until(async () => (await client.ping().catch(console.error)) !== undefined);
  await until(async () => (await east.server.of("/").adapter.serverCount()) === 2);

  const bytes = Buffer.from([0, 13, 10, 255]);
  const heard = Promise.all([next(east.user, "news"), next(west.user, "news")]);
  east.server.emit("news", bytes);
  assert.deepEqual(await heard, [bytes, bytes]);

  const everyone = await east.server.fetchSockets();
  assert.deepEqual(everyone.map((socket) => socket.id).sort(), [east.user.id, west.user.id].sort());
  assert.deepEqual(await west.server.to("east").timeout(60_000).emitWithAck("who"), ["east"]);
}

await talk();
await crash();
await talk();
process.exit();
