interface NodeProcess {
  env: Record<string, string | undefined>;
  versions?: { undici?: string };
  // Unlike an import, this leaves nothing for a browser's bundler to trip over.
  getBuiltinModule(name: "node:fs/promises"): { readFile(file: URL): Promise<BufferSource> };
}

/** Node's `process`, in the runtimes that have it. */
export const nodeProcess = (globalThis as { process?: NodeProcess }).process;
