import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { load } from "../dist/index.js";
import { solconnect, startBroker } from "./rig/command.js";
import { deadHost, serve } from "./rig/http.js";
import { refuse } from "./rig/outcomes.js";
import { repo } from "./rig/places.js";
import { startWorker } from "./rig/workerd.js";

const wrangler = JSON.parse(readFileSync(repo("examples/worker/wrangler.json"), "utf8"));
const secrets = { SOLACE_PASSWORD: "pa${ss", WEBHOOK_TOKEN: "hook", DELIVERY_PASSWORD: "drop" };

function startExample(t, vars, port) {
  const source = { entryPoints: [repo(`examples/worker/${wrangler.main}`)] };
  return startWorker(t, {
    source,
    compatibilityDate: wrangler.compatibility_date,
    vars: { ...wrangler.vars, ...secrets, ...vars },
    port,
  });
}

function webhook(worker, source, headers = {}) {
  const init = {
    method: "POST",
    body: '{"c":"幸福"}',
    headers: { Authorization: "Bearer hook", "Content-Type": "application/json", ...headers },
  };
  return fetch(`${worker.url}/webhooks/${source}`, init);
}

test("the compatibility date is late enough for ports such as 9443", () => {
  assert.ok(wrangler.compatibility_date >= "2024-09-02");
});

test("a webhook passes a host that is down, and an AMQP Get receives it", async (t) => {
  const broker = await startBroker(
    t,
    "--queue",
    "hooks,subscribe=webhooks/>",
    "--user",
    `webhooks=${secrets.SOLACE_PASSWORD}`,
  );
  const worker = await startExample(t, { SOLACE_HOST: `${await deadHost(t)},${broker.rest}` });
  const response = await webhook(worker, "github", { "Idempotency-Key": "k-1" });
  assert.deepEqual([response.status, await response.json()], [202, { outcome: "accepted", message_id: "k-1" }]);

  const login = ["--host", broker.amqp, "--username", "webhooks", "--set", `password=${secrets.SOLACE_PASSWORD}`];
  const { destination, message_id, properties, body } = JSON.parse(
    await solconnect("get", ...login, "--queue", "hooks", "--count", "1", "--timeout", "60s"),
  );
  assert.deepEqual(
    [destination, message_id, properties, body],
    ["topic://webhooks/github", "k-1", { webhookSource: "github" }, '{"c":"幸福"}'],
  );
});

test("the Worker consumes from a delivery point, and its reply reaches the requester", async (t) => {
  const { port } = new URL(await deadHost(t));
  const broker = await startBroker(
    t,
    "--queue",
    "hooks,subscribe=webhooks/>",
    "--deliver",
    `hooks=http://solace:drop@127.0.0.1:${port}/deliveries`,
  );
  const worker = await startExample(t, { SOLACE_HOST: broker.rest }, port);
  await webhook(worker, "stripe", { "Idempotency-Key": "k-2" });
  assert.match(await worker.nextLogLine(), /delivered k-2 from stripe/);

  const publisher = (await load()).publisher({ host: broker.rest, vpn: "default" }, { onWarning() {} });
  const reply = await publisher.request({ body: "ping" }, { to: "queue://hooks", propertyNames: ["handledBy"] });
  assert.deepEqual([reply.body, reply.properties], ["ping", { handledBy: "worker" }]);
});

test("the Worker tells a webhook's sender when nothing was stored", async (t) => {
  const broker = await serve(t, (response) => refuse(response, 403, "Publish ACL Denied"));
  const worker = await startExample(t, { SOLACE_HOST: broker.url, DELIVERY_PASSWORD: "" });
  assert.equal((await webhook(worker, "github", { Authorization: "Bearer wrong" })).status, 401);
  assert.equal(
    (
      await fetch(`${worker.url}/deliveries`, {
        method: "POST",
        headers: { Authorization: `Basic ${btoa("solace:")}` },
      })
    ).status,
    401,
  );
  assert.equal((await webhook(worker, "x".repeat(250))).status, 400);
  assert.equal((await webhook(worker, "github/push")).status, 404);
  assert.deepEqual(broker.requests, []);
  const denied = await webhook(worker, "github");
  assert.deepEqual([denied.status, await denied.json()], [503, { outcome: "rejected", code: "publish_denied" }]);
});

test("concurrent requests to one isolate share one token, at the oldest compatibility date", async (t) => {
  const count = 8;
  let [arrived, release] = [0, undefined];
  const allArrived = new Promise((resolve) => {
    release = resolve;
  });
  const gate = await serve(t, (response) => response.end(++arrived === count ? release() : undefined));
  const provider = await serve(t, (response) =>
    allArrived.then(() => response.end('{"access_token":"t","expires_in":3600}')),
  );
  const broker = await serve(t);
  const oauth = { grant_type: "client_credentials", token_url: provider.url, client_id: "id", client_secret: "secret" };
  const config = { host: broker.url, oauth, properties: { AUTHENTICATION_SCHEME: "AUTHENTICATION_SCHEME_OAUTH2" } };
  const contents = `import { load } from "solconnect";
    import wasm from "solconnect/solconnect.wasm";
    const publisher = (await load(wasm)).publisher(${JSON.stringify(config)}, { onWarning() {} });
    export default { async fetch() {
      const [results] = await Promise.all([publisher.send({}, { to: "queue://q" }), fetch("${gate.url}")]);
      return new Response(results[0].outcome);
    } };`;
  const { url } = await startWorker(t, { source: { stdin: { contents, resolveDir: repo("wasm/js") } } });
  const answers = await Promise.all(Array.from({ length: count }, async () => (await fetch(url)).text()));
  assert.deepEqual([answers, provider.requests.length], [Array(count).fill("accepted"), 1]);
  assert.ok(broker.requests.every((request) => request.headers.authorization === "Bearer t"));
});
