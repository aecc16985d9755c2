// Starts brokers and a browser, all on loopback.

import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Redis } from "ioredis";
import { chromium } from "playwright-core";

/** Bounds every wait. It only turns a hang into a failure. */
export const patience = 60_000;

export const launchBrowser = () =>
  chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
  });

/**
 * @param {import("node:net").Server} server
 * @returns {Promise<number>} its port
 */
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return /** @type {import("node:net").AddressInfo} */ (server.address()).port;
}

/**
 * As brokertest.ReservedAddr: a port below those that the system hands out, claimed in UDP until this process ends.
 * @returns {Promise<number>}
 */
async function reservePort() {
  const port = randomInt(10_000, 20_000);
  const [claim, probe] = [createSocket("udp4").unref(), createServer()];
  try {
    await once(claim.bind(port, "127.0.0.1"), "listening");
    await once(probe.listen(port, "127.0.0.1"), "listening");
  } catch {
    claim.close();
    return reservePort();
  }
  await once(probe.close(), "close");
  return port;
}

/** @param {string[]} flags */
export async function startBroker(...flags) {
  const dir = mkdtempSync(join(tmpdir(), "dashboard-"));
  const [port, httpPort] = [await reservePort(), await reservePort()];
  /** @type {Redis[]} */
  const clients = [];
  /** @type {import("node:child_process").ChildProcess} */
  let child;

  const start = () =>
    new Promise((resolve, reject) => {
      const place = ["--port", String(port), "--http-port", String(httpPort), "--dir", dir];
      child = spawn(process.env.BROKER ?? "broker", [...place, ...flags], { stdio: ["ignore", "ignore", "pipe"] });
      let log = "";
      child.stderr?.on("data", (data) => (log += data).includes("ready to accept connections") && resolve(undefined));
      child.on("error", reject).on("exit", () => reject(new Error(`the broker has ended:\n${log}`)));
    });

  async function kill() {
    if (child.kill("SIGKILL")) await once(child, "exit");
  }

  /** @param {string} [connectionName] */
  function connect(connectionName) {
    const client = new Redis({ host: "127.0.0.1", port, connectionName, protocol: 2, retryStrategy: () => null });
    clients.push(client.on("error", () => {})); // its commands fail too
    /**
     * @param {string} command
     * @param {(string | number | Buffer)[]} args
     * @returns {Promise<any>}
     */
    return (command, ...args) => client.call(command.toLowerCase(), ...args);
  }

  async function close() {
    for (const client of clients) client.disconnect();
    await kill();
    rmSync(dir, { recursive: true });
  }

  await start();
  return { url: `http://127.0.0.1:${httpPort}/`, port, connect, start, kill, close };
}

/**
 * Adds fields to what INFO tells a page, as if the broker had peers.
 * @param {import("playwright-core").Page} page
 * @param {Record<string, string>} fields
 */
export const pretend = (page, fields) =>
  page.route("**/api/status*", async (route) => {
    const status = await (await route.fetch()).json();
    await route.fulfill({ json: { ...status, info: { ...status.info, ...fields } } });
  });

export const inGroup = {
  group_node: "b", group_leader: "a", group_term: "7", group_commit_index: "1840233", group_applied_index: "1840231", group_members: "4",
  member0: "name=a,address=10.0.0.1:6379,peer=10.0.0.1:16379,role=leader,state=online,lag=0",
  member1: "name=b,address=10.0.0.2:6379,peer=10.0.0.2:16379,role=follower,state=online,lag=2",
  member2: "name=c,address=10.0.0.3:6379,peer=10.0.0.3:16379,role=follower,state=offline,lag=48211",
  member3: "name=d,address=10.0.0.4:6379,peer=10.0.0.4:16379,role=learner,state=snapshot,lag=1840233",
};

export const following = {
  role: "slave", master_host: "10.0.0.9", master_port: "6379", master_link_status: "down", master_last_io_seconds_ago: "0",
  master_sync_in_progress: "1", master_sync_total_bytes: "2147483648", master_sync_read_bytes: "734003200", slave_repl_offset: "0",
  connected_slaves: "1", slave0: "ip=10.0.0.7,port=6379,state=online,offset=1000,lag=1", master_repl_offset: "9192",
};
