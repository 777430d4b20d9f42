import * as abi from "./abi.js";
import type { Engine } from "./engine.js";
import { SolconnectError } from "./error.js";
import { describeHTTP, readBody, toHeaders } from "./http.js";
import { assemble, describe, type Message, type ReceivedMessage } from "./message.js";

/** A message from a REST delivery point. A 2xx response acknowledges it, and any other brings it back. */
export interface Delivery {
  message: ReceivedMessage;
  /** The broker will publish the response as a reply. */
  wantsReply: boolean;
  /** Headers that could not be mapped, and after `reply` the fields that it could not carry. */
  warnings: abi.Diagnostic[];
  /** The response that acknowledges the message and carries a reply to it. */
  reply(message: Message): Response;
}

export interface ReceiveOptions {
  /** How the property names are spelt. Fetch loses their case, so any others arrive in lower case. */
  propertyNames?: readonly string[] | undefined;
}

export async function receive(engine: Engine, request: Request, { propertyNames }: ReceiveOptions): Promise<Delivery> {
  const tooLarge = Number(request.headers.get("content-length")) > abi.maxBodyBytes;
  const body = tooLarge ? undefined : await readBody(request, abi.maxBodyBytes);
  if (!body || body.length > abi.maxBodyBytes) {
    throw new SolconnectError({
      code: "body_too_large",
      field: "body",
      message: "the body is over the limit of 64 MiB",
    });
  }
  const {
    message,
    wants_reply = false,
    warnings = [],
  } = engine.call("from_rest", describeHTTP(request.headers, body, propertyNames));
  return {
    message: assemble(message, body),
    wantsReply: wants_reply,
    warnings,
    reply(reply) {
      const { fields, body } = describe(reply);
      const mapped = engine.call("rest_reply", {
        message_id: message.message_id,
        correlation_id: message.correlation_id,
        reply: fields,
      });
      warnings.push(...(mapped.warnings ?? []));
      // Without encodeBody, a Worker would compress again a body that has a content encoding.
      const init = { status: mapped.status, headers: toHeaders(mapped.headers), encodeBody: "manual" };
      return new Response(body, init);
    },
  };
}
