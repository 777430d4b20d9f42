import { load, type Publisher, SendError, SolconnectError } from "solconnect";
import wasm from "solconnect/solconnect.wasm";

interface Env {
  SOLACE_HOST: string;
  SOLACE_VPN: string;
  SOLACE_USERNAME: string;
  SOLACE_PASSWORD: string;
  /** The bearer token of those who send webhooks. */
  WEBHOOK_TOKEN: string;
  /** The password with which the delivery point logs in, as the user "solace". */
  DELIVERY_PASSWORD: string;
}

// Both last as long as the isolate, so the module starts once and the publisher remembers which host works.
const core = await load(wasm);
let publisher: Publisher | undefined;

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const [, route, source, ...more] = new URL(request.url).pathname.split("/");
    if (request.method !== "POST") return new Response("use POST\n", { status: 405, headers: { Allow: "POST" } });
    if (route === "webhooks" && source && !more.some(Boolean)) {
      const allowed = env.WEBHOOK_TOKEN && (await bears(request, `Bearer ${env.WEBHOOK_TOKEN}`));
      return allowed ? publish(request, source, env) : unauthorized("Bearer");
    }
    if (route === "deliveries") {
      const allowed =
        env.DELIVERY_PASSWORD && (await bears(request, `Basic ${btoa(`solace:${env.DELIVERY_PASSWORD}`)}`));
      return allowed ? consume(request) : unauthorized('Basic realm="deliveries"');
    }
    return new Response("post to /webhooks/SOURCE or /deliveries\n", { status: 404 });
  },
};

/** Publishes a webhook, and tells its sender of success only once the broker has stored it. */
async function publish(request: Request, source: string, env: Env): Promise<Response> {
  publisher ??= core.publisher(
    { host: "${SOLACE_HOST}", vpn: "${SOLACE_VPN}", username: "${SOLACE_USERNAME}", password: "${SOLACE_PASSWORD}" },
    { env },
  );
  try {
    const message = {
      destination: `topic://${core.fillTopic("webhooks/{source}", { source })}`,
      body: await request.arrayBuffer(),
      content_type: request.headers.get("Content-Type") ?? undefined,
      // A sender that repeats this after a 503 lets consumers drop the duplicate.
      message_id: request.headers.get("Idempotency-Key") ?? undefined,
      properties: { webhookSource: source },
    };
    // Left alone, a Send would try to reconnect for minutes, which no webhook's sender waits for.
    const [result] = await publisher.send(message, { signal: AbortSignal.timeout(10_000) });
    return Response.json(result, { status: 202 });
  } catch (error) {
    if (!(error instanceof SolconnectError)) throw error;
    console.error(error.message);
    const outcome = error instanceof SendError ? error.results[0]?.outcome : "not_sent";
    const sendersFault = /^invalid_|^not_over_rest$|_too_large$/.test(error.code);
    return Response.json({ outcome, code: error.code }, { status: sendersFault ? 400 : 503 });
  }
}

/** Takes a message from a REST delivery point. Throwing gives status 500, and the broker delivers it again. */
async function consume(request: Request): Promise<Response> {
  const delivery = await core.receive(request, { propertyNames: ["webhookSource"] });
  const { message_id, properties, body } = delivery.message;
  console.log(`delivered ${message_id} from ${properties.webhookSource ?? "another publisher"}`);
  return delivery.wantsReply ? delivery.reply({ body, properties: { handledBy: "worker" } }) : new Response();
}

/** Compares digests, so that the time taken says nothing of the secret. */
async function bears(request: Request, authorization: string): Promise<boolean> {
  const digest = async (text: string) =>
    new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text))).join();
  return (await digest(request.headers.get("Authorization") ?? "")) === (await digest(authorization));
}

function unauthorized(challenge: string): Response {
  return new Response("unauthorized\n", { status: 401, headers: { "WWW-Authenticate": challenge } });
}
