import type * as abi from "./abi.js";
import { type ConfigInput, type ConfigOptions, resolveRequest } from "./config.js";
import type { Args, Engine, Result } from "./engine.js";
import { ConfigError } from "./error.js";

/** The connector's decisions, made by the wasm module. Get one from `load()`. Refusals are thrown as SolconnectError. */
export class Core {
  readonly #engine: Engine;
  #salt: Uint8Array | undefined;

  /** @internal */
  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Runs any operation of the ABI. */
  call<Op extends keyof abi.Operations>(op: Op, args: Args<Op>): Result<Op> {
    return this.#engine.call(op, args);
  }

  /** The size of the module's memory. */
  get memoryBytes(): number {
    return this.#engine.memoryBytes;
  }

  /** What a configuration means and all that is wrong with it, as `solconnect validate --json` prints. It holds no secret. */
  validate(config: ConfigInput, options: ConfigOptions = {}): abi.Report {
    return this.#resolve(config, options).report;
  }

  /** Every setting that the core knows, with its type, default and help. */
  properties(): abi.PropertyInfo[] {
    return this.call("properties", {}).properties;
  }

  /**
   * Two configurations share a connection if their `session` keys are equal, and `parts` shows where they differ. Keys
   * are salted, so compare only those from one Core. Throws ConfigError for an invalid configuration.
   */
  sessionKeys(config: ConfigInput, options: ConfigOptions = {}): abi.Keys {
    const { report, keys } = this.#resolve(config, options);
    if (!report.valid) throw new ConfigError(report.diagnostics);
    return keys;
  }

  /** Advances the life of a shared connection by one event. */
  sessionStep(step: Args<"session_step">): abi.SessionResult {
    return this.call("session_step", step);
  }

  #resolve(config: ConfigInput, options: ConfigOptions, needs: string[] = []): abi.Resolution {
    // Made at first use, because a Worker has no random values outside a request.
    this.#salt ??= crypto.getRandomValues(new Uint8Array(32));
    return this.call("resolve", { ...resolveRequest(config, options), salt: this.#salt, needs });
  }
}
