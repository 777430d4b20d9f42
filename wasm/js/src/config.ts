import type * as abi from "./abi.js";
import type { Args } from "./engine.js";
import { SolconnectError } from "./error.js";
import { nodeProcess } from "./node.js";

/** A value of a connection file. The core reads it as text. */
export type Setting = string | number | bigint | boolean | null | undefined | readonly Setting[] | Section;
export type Section = { readonly [key: string]: Setting };

/** A configuration, in the shape of the connection file. */
export interface Config extends Section {
  readonly host?: string | readonly string[] | undefined;
  readonly vpn?: string | undefined;
  readonly username?: string | undefined;
  readonly password?: string | undefined;
  /** The Custom Properties table. */
  readonly properties?: Section | undefined;
  readonly container_properties?: Section | undefined;
  readonly oauth?: Section | undefined;
  readonly event_portal?: Section | undefined;
  readonly tcp?: Section | undefined;
}

/** A configuration as an object, or as the rows of a form, which can repeat a key. */
export type ConfigInput = Config | readonly abi.Entry[];

export interface ConfigOptions {
  /**
   * The variables for `${NAME}`, such as a Worker's `env`. The default is `process.env`. A browser has none, so there an
   * unset name is only a warning.
   */
  env?: object | undefined;
  /** Pass false to take `${NAME}` literally. */
  expand?: boolean | undefined;
}

// Far beyond any setting. It ends an object that holds itself.
const maxDepth = 16;

/** A configuration as the core reads it. */
export function resolveRequest(
  config: ConfigInput,
  { env = nodeProcess?.env, expand = true }: ConfigOptions,
): Args<"resolve"> {
  const entries = Array.isArray(config) ? (config as abi.Entry[]) : flatten(config);
  // The core gets only the variables that it may be asked for.
  const names = new Set(entries.flatMap((e) => Array.from(e.value.matchAll(/\$\{([^${}]*)\}/g), (m) => m[1] ?? "")));
  const variables = [...names].flatMap((name) => {
    const value = (env as Record<string, unknown> | undefined)?.[name];
    return ["string", "number", "boolean"].includes(typeof value) ? [{ name, value: String(value) }] : [];
  });
  return { entries, expand, variables, allow_unset: !env };
}

function flatten(config: unknown): abi.Entry[] {
  const top = pairs(config);
  if (!top)
    throw unreadable(
      'a configuration is an object such as { host: "https://broker.example" }; parse YAML or JSON text first',
    );
  const entries: abi.Entry[] = [];
  const add = (section: string, key: string, value: unknown, depth: number) => {
    if (depth > maxDepth) throw unreadable(`${section} nests deeper than the limit of ${maxDepth}`);
    const inner = pairs(value);
    if (inner) {
      for (const [name, item] of inner) add(section, `${key}.${name}`, item, depth + 1);
    } else if (value !== undefined) {
      const items: unknown[] = Array.isArray(value) ? value : [value];
      if (items.some((item) => pairs(item) || Array.isArray(item)))
        throw unreadable(`the items of the list ${key} must be text`);
      entries.push({ section, key, value: items.join(",") });
    }
  };
  for (const [key, value] of top) {
    const section = pairs(value);
    if (section) for (const [name, item] of section) add(key, name, item, 2);
    else add("", key, value, 1);
  }
  return entries;
}

/** The keys and values of a mapping. Other objects, such as a URL, stand for their text. */
function pairs(value: unknown): [string, unknown][] | undefined {
  if (value instanceof Map) return Array.from(value, ([key, item]) => [String(key), item]);
  return Object.prototype.toString.call(value) === "[object Object]" ? Object.entries(value as object) : undefined;
}

function unreadable(message: string): SolconnectError {
  return new SolconnectError({ code: "invalid_argument", field: "config", message });
}
