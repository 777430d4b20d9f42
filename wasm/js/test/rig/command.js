import { execFile, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { repo } from "./places.js";

const command = repo("bin/solconnect");

/** Runs the command that `make build` made, and gives what it printed. */
export async function solconnect(...args) {
  return (await promisify(execFile)(command, [...args, "--engine", "native"])).stdout;
}

/** Runs the development broker until test t ends, and gives its URLs. */
export async function startBroker(t, ...args) {
  const child = spawn(command, ["broker", "--amqp", "0", "--rest", "0", ...args], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => child.kill("SIGKILL"));
  const urls = [];
  for await (const line of createInterface(child.stdout)) {
    if (urls.push(line) === 2) return { amqp: urls[0], rest: urls[1] };
  }
  throw new Error("the broker ended before it was ready");
}
