import { spawn } from "node:child_process";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { build } from "esbuild";
import workerd from "workerd";
import { repo, scratch } from "./places.js";

/** Bundles a Worker as Wrangler would, runs it in workerd until test t ends, and gives its URL. It can reach only loopback. */
export async function startWorker(t, { source, compatibilityDate = "2024-09-02", vars = {}, port = 0 }) {
  const dir = scratch();
  await build({
    ...source,
    bundle: true,
    format: "esm",
    outfile: join(dir, "worker.js"),
    alias: { solconnect: repo("wasm/js/dist/index.js") },
    plugins: [
      {
        name: "wasm",
        setup: (b) => b.onResolve({ filter: /\.wasm$/ }, () => ({ path: "./solconnect.wasm", external: true })),
      },
    ],
  });
  copyFileSync(repo("wasm/js/dist/solconnect.wasm"), join(dir, "solconnect.wasm"));
  const bindings = Object.entries(vars).map(([name, text]) => `(name = "${name}", text = ${JSON.stringify(text)})`);
  writeFileSync(
    join(dir, "config.capnp"),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "main", worker = (
          modules = [(name = "worker.js", esModule = embed "worker.js"), (name = "solconnect.wasm", wasm = embed "solconnect.wasm")],
          compatibilityDate = "${compatibilityDate}",
          bindings = [${bindings}])),
        (name = "internet", network = (allow = ["local"]))],
      sockets = [(name = "http", address = "127.0.0.1:${port}", http = (), service = "main")]);`,
  );
  const child = spawn(workerd.default, ["serve", "config.capnp", "--control-fd=3"], {
    cwd: dir,
    stdio: ["ignore", "pipe", "inherit", "pipe"],
  });
  t.after(() => child.kill("SIGKILL"));
  const log = createInterface(child.stdout)[Symbol.asyncIterator]();
  for await (const line of createInterface(child.stdio[3])) {
    return { url: `http://127.0.0.1:${JSON.parse(line).port}`, nextLogLine: async () => (await log.next()).value };
  }
  throw new Error("workerd ended before it listened");
}
