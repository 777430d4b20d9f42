import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

/**
 * A loopback server that lasts until test t ends. `requests` records what came, and
 * `answer(response, request, n)` answers request number n, counted from 0.
 */
export async function serve(t, answer = (response) => response.end()) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const { method, url, headers, rawHeaders } = incoming;
    const request = { method, url, headers, rawHeaders, body: await buffer(incoming) };
    answer(response, request, requests.push(request) - 1);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => new Promise((done) => server.close(done).closeAllConnections());
  t.after(close);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}

/** The URL of a port that refuses connections. */
export async function deadHost(t) {
  const { url, close } = await serve(t);
  await close();
  return url;
}
