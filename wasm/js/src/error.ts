import type * as abi from "./abi.js";

/** A refusal or a failure. Branch on `code`, which is stable; the message is for people. */
export class SolconnectError extends Error {
  override name = "SolconnectError";
  readonly code: string;
  /** The argument or setting at fault, where one is. */
  readonly field: string | undefined;

  constructor({ code, message, field }: abi.Error, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.field = field;
  }
}

/** A configuration that cannot be used, with all that is wrong with it. */
export class ConfigError extends SolconnectError {
  override name = "ConfigError";
  readonly diagnostics: abi.Diagnostic[];

  constructor(diagnostics: abi.Diagnostic[]) {
    const lines = diagnostics.filter((d) => d.severity === "error").map((d) => `${d.field}: ${d.message} (${d.fix})`);
    super({ code: "invalid_configuration", message: ["the configuration is invalid", ...lines].join("\n  ") });
    this.diagnostics = diagnostics;
  }
}
