import assert from "node:assert/strict";
import { SendError } from "../../dist/index.js";

/** The SendError with which a Send must fail. */
export async function failure(send) {
  const error = await send.then(
    () => assert.fail("the Send succeeded"),
    (thrown) => thrown,
  );
  assert.ok(error instanceof SendError, error);
  return error;
}

/** Each result as its outcome and, after a colon, the code of its error. */
export const outcomes = (results) =>
  results.map(({ outcome, error }) => (error ? `${outcome}:${error.code}` : outcome));

/** Answers as a broker that refuses. */
export function refuse(response, status, reason) {
  response
    .writeHead(status)
    .end(`<solace-error-response><code>${status}</code><reason><![CDATA[${reason}]]></reason></solace-error-response>`);
}
