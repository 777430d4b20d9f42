import type { Entry } from "solconnect";
import type { Catalog, Name } from "./catalog.ts";
import { labelled } from "./layout.ts";
import { readConnectionFile } from "./read-file.ts";

const maxBytes = 1 << 20;
// Twice what the core takes, so that it has its say first. Far more rows would freeze the page.
const maxEntries = 2000;

/**
 * Reads a connection file, or lines that each have a key and a value with = or a tab between. A line's key belongs to
 * `table` unless it is known elsewhere. Errors name the line and never quote it.
 */
export function readPasted(catalog: Catalog, text: string, table = "properties"): Entry[] {
  if (new Blob([text]).size > maxBytes) throw new Error("the text is over the limit of 1 MiB");
  const lines = text.replace(/^\uFEFF/, "").split(/\r\n|\r|\n/);
  const first = lines.find((line) => !isBlank(line))?.trim() ?? "";
  if (first.startsWith("```")) throw new Error("the text is fenced as Markdown; remove the ``` lines");
  const isFile = /^(\{|---|%YAML|[^=\t]*?:(\s|$))/.test(first);
  const entries = isFile ? readConnectionFile(catalog, lines.join("\n")) : readLines(catalog, lines, table);
  if (entries.length === 0) throw new Error("the text holds no settings");
  if (entries.length > maxEntries) throw new Error("the text is over the limit of 2,000 settings");
  return entries;
}

function isBlank(line: string): boolean {
  return /^(#|\/\/|$)/.test(line.trim());
}

function isHeading(key: string, value: string): boolean {
  return /^(key|name|property)$/i.test(key) && /^value$/i.test(value);
}

function readLines(catalog: Catalog, lines: string[], table: string): Entry[] {
  return lines.flatMap((line, index) => {
    if (isBlank(line)) return [];
    const [key, value] = cutLine(line.trimStart(), index + 1);
    return isHeading(key, value) ? [] : [{ ...place(catalog, key, table), value }];
  });
}

function cutLine(line: string, number: number): [key: string, value: string] {
  const at = line.search(/[=\t]/);
  const key = readCell(line.slice(0, at));
  // With any of these in the key, the = was part of a value, which may be a secret.
  if (at < 1 || /[,;:]/.test(key))
    throw new Error(`line ${number} is not KEY=VALUE, nor a key and a value with a tab between`);
  const rest = line.slice(at).trimStart();
  if (rest.startsWith("=")) return [key.replace(/^export\s+/, ""), readValue(rest.slice(1).trim(), number)];

  // Boomi's table has controls after the value, which a copy may bring along as words.
  const [value = "", ...others] = line
    .slice(at + 1)
    .split("\t")
    .map(readCell);
  if (!isHeading(key, value) && others.some((cell) => !/^(encrypt(ed)?|remove|delete|)$/i.test(cell)))
    throw new Error(`line ${number} has more than two columns; copy only the keys and the values`);
  return [key, value];
}

/** A spreadsheet may quote a cell, and then doubles the quotes in it. */
function readCell(text: string): string {
  const cell = text.trim();
  return /^".*"$/.test(cell) ? cell.slice(1, -1).replaceAll('""', '"') : cell;
}

function readValue(value: string, number: number): string {
  if (/^(".*"|'.*')$/.test(value)) return value.slice(1, -1);
  if (/\s(#|;\s)/.test(value))
    throw new Error(`line ${number} may end in a comment; remove that, or put the whole value in quotes`);
  return value;
}

function place(catalog: Catalog, key: string, table: string): Name {
  const field = labelled(key);
  if (field) return { section: field.section, key: field.key };
  const name = catalog.split(key);
  if (name.section || catalog.find(name)) return name;
  const home = [table, "properties", "container_properties", "tcp"].find((section) => catalog.find({ section, key }));
  return { section: home ?? table, key };
}
