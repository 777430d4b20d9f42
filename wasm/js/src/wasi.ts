const SUCCESS = 0;
const EBADF = 8;

/** What Go's runtime needs of WASI to run a core that has no files, arguments, clock or secrets of its own. */
export function wasiImports(module: WebAssembly.Module, memory: () => WebAssembly.Memory): WebAssembly.Imports {
  const view = () => new DataView(memory().buffer);
  const store = (at: number, value: number) => {
    view().setUint32(at, value, true);
    return SUCCESS;
  };
  const none = (countAt: number, sizeAt: number) => store(countAt, 0) | store(sizeAt, 0);
  let nanoseconds = 0n;

  const calls: WebAssembly.ModuleImports = {
    args_get: () => SUCCESS,
    args_sizes_get: none,
    environ_get: () => SUCCESS,
    environ_sizes_get: none,
    sched_yield: () => SUCCESS,
    // Only Go's scheduler reads the time. It must be above 0 and advance, which a Worker's clock does not.
    clock_time_get: (_clock: number, _precision: bigint, at: number) => {
      nanoseconds += 1_000_000n;
      view().setBigUint64(at, nanoseconds, true);
      return SUCCESS;
    },
    poll_oneoff: (_in: number, _out: number, _count: number, readyAt: number) => store(readyAt, 0),
    // This seeds only Go's hash tables. A Worker refuses crypto.getRandomValues outside a request.
    random_get: (at: number, length: number) => {
      const bytes = new Uint8Array(memory().buffer, at, length);
      bytes.set(bytes.map(() => Math.random() * 256));
      return SUCCESS;
    },
    proc_exit: (status: number) => {
      throw new Error(`the module exited with status ${status}`);
    },
  };
  // There are no files. That includes standard error, where a crash could quote a secret.
  for (const { name } of WebAssembly.Module.imports(module)) calls[name] ??= () => EBADF;
  return { wasi_snapshot_preview1: calls };
}
