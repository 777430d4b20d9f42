import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "../dist/index.js";

test("the module's memory is flat over a million calls", async (t) => {
  const core = await load();
  const message = { destination: "topic://orders/new", body: "x", properties: { region: "eu", count: 3 } };
  const sizes = [];
  for (let i = 1; i <= 1_000_000; i++) {
    if (i % 1000 === 1) core.validate({ host: `amqps://broker${i}.example`, properties: { PUB_ACK_WINDOW_SIZ: i } });
    else if (i % 20 === 1) core.toAMQP(message);
    else core.sessionStep({ event: "acquire", ttl_secs: 300, now_ms: i });
    if (i % 100_000 === 0) sizes.push(core.memoryBytes);
  }
  t.diagnostic(`bytes after each 100,000 calls: ${sizes}`);
  // The heap's high-water mark can creep by a step. A leak of two bytes a call would exceed that, and one that made the
  // engine drop its instance would show as a fall.
  assert.ok(
    sizes.every((size, i) => size >= (sizes[i - 1] ?? 1)) &&
      sizes.at(-1) <= sizes[0] + (1 << 20) &&
      sizes.at(-1) <= 16 << 20,
    `${sizes}`,
  );
});
