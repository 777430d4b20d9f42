import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The path of a file of the repository. */
export const repo = (path) => fileURLToPath(new URL(`../../../../${path}`, import.meta.url));

/** An empty folder that lasts as long as the process. */
export function scratch() {
  const dir = mkdtempSync(join(tmpdir(), "solconnect-"));
  process.once("exit", () => rmSync(dir, { recursive: true, force: true }));
  return dir;
}
