import * as abi from "./abi.js";
import type { Input } from "./engine.js";
import { SolconnectError } from "./error.js";

// The keys of the core's message that this file fills in. The others pass through as they are.
const derived = ["properties", "text", "body_length", "invalid_utf8"] as const;
const fields = abi.messageKeys.filter((key) => !(derived as readonly string[]).includes(key));
type Fields = Omit<abi.Message, (typeof derived)[number]>;

/** A whole number or a bigint is a long, any other number a double, a Date a timestamp and bytes are binary. */
export type PropertyValue = string | number | bigint | boolean | null | Uint8Array | Date;

/** A message to send. It has the keys of the message object that the command reads and writes. */
export interface Message extends Input<Fields> {
  /** A string is sent as text, and the others as bytes. */
  body?: string | ArrayBuffer | ArrayBufferView | undefined;
  body_base64?: string | undefined;
  properties?: Readonly<Record<string, PropertyValue | undefined>> | undefined;
  /** The AMQP type, such as "int", of each property whose value does not tell it. */
  property_types?: Readonly<Record<string, string>> | undefined;
}

/** A message that arrived. It can be sent on as it is. */
export interface ReceivedMessage extends Fields {
  body: string | Uint8Array;
  properties: Record<string, PropertyValue>;
  property_types: Record<string, string>;
}

export type Bytes = Uint8Array<ArrayBuffer>;

// Encoding would turn half of a surrogate pair into U+FFFD without a word.
const brokenText = /\p{Surrogate}/u;

/** Parts a message into what the core reads and the body, which it never sees. */
export function describe(message: Message): { fields: Input<abi.Message>; body: Bytes } {
  if (!isRecord(message)) {
    throw invalid("message", 'is not a message object, such as { body: "text" }');
  }
  const { body, body_base64, properties, property_types, ...rest } = message;
  for (const [key, value] of Object.entries(rest)) {
    if (!fields.includes(key)) {
      throw invalid(key, `is not a key of a message; use body, properties, property_types, ${fields.join(", ")}`);
    }
    if (typeof value === "string") checkText(key, value);
  }
  if (properties != null && !isRecord(properties)) throw invalid("properties", "must be a plain object");
  const types = new Map(Object.entries(property_types ?? {}));
  for (const name of types.keys()) {
    if (!Object.hasOwn(properties ?? {}, name))
      throw invalid("property_types", `names "${name}", which is not in properties`);
  }
  const spelled = Object.entries(properties ?? {}).flatMap(([name, value]) => {
    if (value === undefined) return [];
    const [type, text] = spell(`properties.${name}`, value);
    checkText(`properties.${name}`, `${name} ${text}`);
    return [{ name, type: types.get(name) ?? type, value: text }];
  });
  const bytes = bodyBytes(body, body_base64);
  const text = typeof body === "string";
  return {
    fields: {
      ...rest,
      properties: spelled,
      text,
      invalid_utf8: text && brokenText.test(body),
      body_length: bytes.length,
    },
    body: bytes,
  };
}

function bodyBytes(body: Message["body"], base64: string | undefined): Bytes {
  if (base64 != null) {
    if (body != null) throw invalid("body_base64", "cannot be given with body");
    try {
      return fromBase64(base64);
    } catch {
      throw invalid("body_base64", "is not standard base64");
    }
  }
  if (body == null || typeof body === "string") return new TextEncoder().encode(body ?? "");
  if (ArrayBuffer.isView(body)) return new Uint8Array(body.buffer as ArrayBuffer, body.byteOffset, body.byteLength);
  if (body instanceof ArrayBuffer) return new Uint8Array(body);
  throw invalid("body", "must be a string or bytes; to send JSON, use JSON.stringify");
}

function spell(field: string, value: PropertyValue): [type: string, text: string] {
  if (value === null) return ["null", ""];
  if (value instanceof Date) return ["timestamp", `${value.getTime()}`];
  if (value instanceof Uint8Array)
    return ["binary", btoa(Array.from(value, (byte) => String.fromCharCode(byte)).join(""))];
  if (typeof value === "string" || typeof value === "boolean") return [typeof value, `${value}`];
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return ["long", `${value}`];
  if (typeof value === "number") return ["double", `${value}`];
  throw invalid(field, "must be a string, number, bigint, boolean, Date, Uint8Array or null", "invalid_property");
}

/** Joins what the core made of a received message with its body. */
export function assemble(
  { properties = [], text, body_length: _, invalid_utf8: __, ...rest }: abi.Message,
  body: Uint8Array,
): ReceivedMessage {
  const read = properties.map((p) => ({ name: p.name, type: p.type || "string", value: readProperty(p) }));
  return {
    ...rest,
    properties: Object.fromEntries(read.map((p) => [p.name, p.value])),
    property_types: Object.fromEntries(
      read.filter((p) => spell(p.name, p.value)[0] !== p.type).map((p) => [p.name, p.type]),
    ),
    body: (text ? utf8(body) : undefined) ?? body,
  };
}

function readProperty({ type = "", value }: abi.Property): PropertyValue {
  if (type === "null") return null;
  if (type === "boolean") return value === "true";
  if (type === "binary") return fromBase64(value);
  if (type === "float" || type === "double") return Number(value.replace(/inf(inity)?$/i, "Infinity"));
  if (!/^(u?(byte|short|int|long)|timestamp)$/.test(type)) return value;
  const n = Number(value);
  if (type === "timestamp" && !Number.isNaN(new Date(n).getTime())) return new Date(n);
  return Number.isSafeInteger(n) ? n : BigInt(value);
}

/** The text that some bytes spell, or undefined if they are not UTF-8. */
export function utf8(bytes: Uint8Array): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}

function fromBase64(text: string): Bytes {
  const binary = atob(text);
  return new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
}

function checkText(field: string, text: string): void {
  if (brokenText.test(text))
    throw invalid(field, "holds half of a surrogate pair, which UTF-8 cannot carry", "invalid_text");
}

function isRecord(value: unknown): boolean {
  return Object.prototype.toString.call(value) === "[object Object]";
}

function invalid(field: string, fault: string, code = "invalid_field"): SolconnectError {
  return new SolconnectError({ code, field, message: `${field} ${fault}` });
}
