export type * as abi from "./abi.js";
export type { Diagnostic, Edit, Entry, Keys, PropertyInfo, Report, Settings } from "./abi.js";
export type { Config, ConfigInput, ConfigOptions } from "./config.js";
export type { Core } from "./core.js";
export type { Args, Result } from "./engine.js";
export { ConfigError, SolconnectError } from "./error.js";
export { load } from "./load.js";
