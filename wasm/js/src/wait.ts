// A longer delay overflows setTimeout, which then fires at once.
const maxDelayMs = 2 ** 31 - 1;

/** Calls `then` after ms, or as soon as the signal aborts. It returns the function that calls this off. */
export function after(ms: number, signal: AbortSignal | undefined, then: () => void): () => void {
  const timer = setTimeout(then, Math.min(Number(ms), maxDelayMs));
  signal?.addEventListener("abort", then);
  if (signal?.aborted) then();
  return () => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", then);
  };
}

/** Waits for ms, or until the signal aborts. */
export async function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  if (ms <= 0) return;
  let callOff = () => {};
  await new Promise<void>((wake) => {
    callOff = after(ms, signal, () => wake());
  });
  callOff();
}
