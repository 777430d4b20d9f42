import type { Entry } from "solconnect";
import {
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseAllDocuments,
  visit,
  type YAMLMap,
} from "yaml";

// The limits of host.LoadConfig.
const maxUnfolded = 2 << 20;
const maxDepth = 16;

const quoteIt = "put the value in single quotes";

/** Flattens a YAML or JSON connection file into entries, as host.LoadConfig does. Scalars keep the text that was typed. */
export function readConnectionFile(text: string): Entry[] {
  const lineCounter = new LineCounter();
  // Repeated keys are for the core to report.
  const documents = parseAllDocuments(text, { lineCounter, uniqueKeys: false, schema: "failsafe" });
  const refuse = (offset: number, why: string) => new Error(`line ${lineCounter.linePos(offset).line}: ${why}`);
  // The parser's own messages can quote a password.
  const [error] = documents.flatMap((document) => document.errors);
  if (error) {
    const what = error.code.toLowerCase().replaceAll("_", " ");
    throw refuse(
      error.pos[0],
      `not valid YAML (${what}); indent with spaces, and if it has special characters ${quoteIt}`,
    );
  }
  const [document, second] = documents.filter(({ contents }) => contents && !(isScalar(contents) && !contents.value));
  if (second) throw refuse(second.range[0], "a second YAML document starts; a file describes one connection");
  return document ? flatten(document, (node, why) => refuse(node.range?.[0] ?? 0, why)) : [];
}

function flatten(document: Document, refuse: (at: Node, why: string) => Error): Entry[] {
  const entries: Entry[] = [];
  let budget = maxUnfolded;
  const spend = (at: Node, size: number, depth = 0) => {
    budget -= size + 1;
    if (budget < 0) throw refuse(at, "aliases or nested keys unfold to more than the limit of 2 MiB");
    if (depth > maxDepth) throw refuse(at, `mappings or aliases nest deeper than the limit of ${maxDepth}`);
  };

  // Alias.resolve walks the whole document at each call, so all are resolved in one walk.
  const [anchors, targets] = [new Map<string, Node>(), new Map<unknown, Node>()];
  visit(document, {
    Node(_, node) {
      if (isAlias(node)) {
        const target = anchors.get(node.source);
        if (!target) throw refuse(node, `a value starts with *, which YAML reads as an alias; ${quoteIt}`);
        targets.set(node, target);
      } else if (node.anchor) anchors.set(node.anchor, node);
    },
  });
  const unalias = (node: unknown) => targets.get(node) ?? (node as Node | null);

  const textOf = (node: Node | null): string => {
    if (!node) return "";
    if (!isScalar<string>(node)) throw refuse(node, "a key, or an item of a list, must be a plain value");
    if ((node.tag && node.tag !== "tag:yaml.org,2002:str") || (node.anchor && !node.value))
      throw refuse(node, `YAML drops the start of a value that begins with ! or &; ${quoteIt}`);
    spend(node, node.value.length);
    return node.type === "PLAIN" && !node.tag && /^(~|null|Null|NULL)$/.test(node.value) ? "" : node.value;
  };

  /** A mapping's own pairs, then those that it merges in with << and does not set itself. */
  const pairs = (mapping: YAMLMap, depth: number): [string, Node | null][] => {
    spend(mapping, 0, depth);
    const all = mapping.items.map(({ key, value }): [string, Node | null] => [textOf(unalias(key)), unalias(value)]);
    const own = all.filter(([key]) => key !== "<<");
    const taken = new Set(own.map(([key]) => key.toLowerCase()));
    const merged = all
      .filter(([key]) => key === "<<")
      .flatMap(([, from]) => (isSeq(from) ? from.items.map(unalias) : [from]));
    for (const source of merged) {
      if (!isMap(source)) throw refuse(mapping, "<< merges only mappings");
      for (const pair of pairs(source, depth + 1)) {
        if (!taken.has(pair[0].toLowerCase())) own.push(pair);
        taken.add(pair[0].toLowerCase());
      }
    }
    return own;
  };

  const add = (section: string, key: string, value: Node | null, depth: number) => {
    if (value) spend(value, section.length + key.length);
    if (isMap(value)) for (const [name, inner] of pairs(value, depth)) add(section, `${key}.${name}`, inner, depth + 1);
    else
      entries.push({ section, key, value: (isSeq(value) ? value.items.map(unalias) : [value]).map(textOf).join(",") });
  };

  const root = document.contents as Node;
  if (!isMap(root))
    throw refuse(root, 'a connection file is a mapping, with lines such as "host: amqps://broker.example"');
  for (const [key, value] of pairs(root, 0)) {
    if (isMap(value)) for (const [name, inner] of pairs(value, 1)) add(key.trim().toLowerCase(), name, inner, 2);
    else add("", key, value, 1);
  }
  return entries.filter(({ section, value }) => section || value);
}
