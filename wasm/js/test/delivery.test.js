import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "../dist/index.js";

const core = await load();
const post = (body, headers) => new Request("http://127.0.0.1/deliveries", { method: "POST", body, headers });

test("a delivery point's request becomes a message", async () => {
  const headers = {
    "Content-Type": "application/json",
    "Solace-Delivery-Mode": "Persistent",
    "Solace-Message-ID": "ID:Solace-1",
    "Solace-Timestamp": "9223372036854775807",
    "Solace-User-Property-orderId": "9007199254740993; type=int64",
    "Solace-User-Property-Region": "eu%2Fwest",
  };
  const { message, wantsReply, warnings } = await core.receive(post('{"c":"幸福"}', headers), {
    propertyNames: ["orderId"],
  });
  assert.deepEqual(message, {
    body: '{"c":"幸福"}',
    content_type: "application/json",
    delivery_mode: "persistent",
    message_id: "ID:Solace-1",
    timestamp_ms: 2n ** 63n - 1n,
    properties: { orderId: 9007199254740993n, region: "eu/west" },
    property_types: {},
  });
  assert.deepEqual([wantsReply, warnings], [false, []]);
});

test("an empty body, and text that is not UTF-8, arrive as their bytes", async () => {
  assert.deepEqual((await core.receive(post(null))).message.body, new Uint8Array());
  assert.deepEqual(
    (await core.receive(post(Uint8Array.of(0xe9), { "Content-Type": "text/plain" }))).message.body,
    Uint8Array.of(0xe9),
  );
});

test("a header that cannot be read is a warning, and the message still arrives", async () => {
  const { message, warnings } = await core.receive(post("text", { "Solace-Timestamp": "today" }));
  assert.deepEqual([message.body, warnings.map((w) => w.field)], ["text", ["Solace-Timestamp"]]);
});

test("a reply becomes a response that is correlated with its request", async () => {
  const delivery = await core.receive(
    post("ping", { "Solace-Message-ID": "m-1", "Solace-Reply-Wait-Time-In-ms": "FOREVER" }),
  );
  const response = delivery.reply({ body: "pong", properties: { ok: true }, priority: 9 });
  assert.deepEqual([delivery.wantsReply, response.status, await response.text()], [true, 200, "pong"]);
  assert.deepEqual(
    ["solace-correlation-id", "solace-user-property-ok"].map((name) => response.headers.get(name)),
    ["m-1", "true; type=bool"],
  );
  assert.deepEqual(
    delivery.warnings.map((w) => w.field),
    ["priority"],
  );
});

test("a delivery of 64 MiB is read, and one byte more is refused", async () => {
  const body = new Uint8Array((64 << 20) + 1);
  assert.equal((await core.receive(post(body.subarray(1)))).message.body.length, 64 << 20);
  await assert.rejects(core.receive(post(body)), { code: "body_too_large" });
});
