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
  type Scalar,
  visit,
  type YAMLMap,
} from "yaml";
import type { Catalog } from "./catalog.ts";
import { labelled } from "./layout.ts";

// The limits of host.LoadConfig.
const maxUnfolded = 2 << 20;
const maxDepth = 16;

const secretKey = /(password|secret)$/i;
const quoteIt = "put the value in single quotes";

/** Flattens a YAML or JSON connection file into entries, as host.LoadConfig does. Scalars keep the text that was typed. */
export function readConnectionFile(catalog: Catalog, text: string): Entry[] {
  const lineCounter = new LineCounter();
  // Repeated keys are for the core to report.
  const documents = parseAllDocuments(text, { lineCounter, uniqueKeys: false, schema: "failsafe" });
  const refuse = (offset: number, why: string) => new Error(`line ${lineCounter.linePos(offset).line}: ${why}`);
  // The command's parser ends a line at these, and this one does not.
  const oddEnd = text.search(/[\u0085\u2028\u2029]/);
  if (oddEnd >= 0) throw refuse(oddEnd, "it has an invisible line separator, as a word processor leaves; retype it");
  // The parser's own messages can quote a password.
  const [error] = documents.flatMap((document) => document.errors);
  if (error) {
    const what = error.code.toLowerCase().replaceAll("_", " ");
    throw refuse(error.pos[0], `not valid YAML (${what}); ${syntaxAdvice(text)}`);
  }
  const [document, second] = documents.filter(({ contents }) => contents && !(isScalar(contents) && !contents.value));
  if (second) throw refuse(second.range[0], "a second YAML document starts; a file describes one connection");
  return document ? flatten(catalog, document, (node, why) => refuse(node.range?.[0] ?? 0, why)) : [];
}

function syntaxAdvice(text: string): string {
  return text.includes(":\u00a0")
    ? "a colon is followed by a no-break space, as in text from a web page; type an ordinary one"
    : "indent with spaces, start comments with #, and put a value with special characters in single quotes";
}

function flatten(catalog: Catalog, document: Document, refuse: (at: Node, why: string) => Error): Entry[] {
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
    return isNull(node) ? "" : node.value;
  };

  /** A mapping's own pairs, then those that it merges in with << and does not set itself. */
  const pairs = (mapping: YAMLMap, depth: number): [string, Node | null][] => {
    spend(mapping, 0, depth);
    const own: [string, Node | null][] = [];
    const merged: (Node | null)[] = [];
    for (const item of mapping.items) {
      const [key, value] = [unalias(item.key), unalias(item.value)];
      const name = textOf(key);
      // Such a key is most likely the rest of a value, which may be a password.
      if (mapping.flow && (!value || (isPlain(value) && value.value === "")))
        throw refuse(
          key ?? mapping,
          `a key between { and } has no value; if a value has a brace or a comma, ${quoteIt}`,
        );
      // "# set later" is a comment, but "#4x9" is more likely the secret itself.
      if (secretKey.test(name) && isPlain(value) && !value.value && /^\S+$/.test(value.comment?.trimEnd() ?? ""))
        throw refuse(value, `a secret starts with #, which YAML reads as a comment; ${quoteIt}`);
      if (isPlain(key) && key.value === "<<") merged.push(...(isSeq(value) ? value.items.map(unalias) : [value]));
      else own.push([name, value]);
    }
    const taken = new Set(own.map(([key]) => key.toLowerCase()));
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
    // A secret typed in brackets would otherwise lose them.
    if (isSeq(value) && secretKey.test(key)) throw refuse(value, `a secret starts with [; ${quoteIt}`);
    if (isMap(value))
      for (const [name, inner] of pairs(value, depth))
        add(section, `${key}.${name.replace(/^[“”„](.*)[“”]$/, "$1")}`, inner, depth + 1);
    else
      entries.push({ section, key, value: (isSeq(value) ? value.items.map(unalias) : [value]).map(textOf).join(",") });
  };

  const root = document.contents as Node;
  if (!isMap(root))
    throw refuse(
      root,
      'a connection file is a mapping, with lines such as "host: amqps://a.example" and # for comments',
    );
  for (const [key, value] of pairs(root, 0)) {
    const section = catalog.sectionNamed(key);
    const field = labelled(key);
    const isField = catalog.section("").some((info) => info.key === key.trim().toLowerCase());
    if (isMap(value) && key.trim()) {
      if (isField) throw refuse(value, `${key} takes text, not a mapping; if it starts with {, ${quoteIt}`);
      for (const [name, inner] of pairs(value, 1)) add(section ?? key, name, inner, 2);
    } else if (field?.section) add(field.section, field.key, value, 1);
    else if (!section) add("", key, value, 1);
    else if (value && !isNull(value))
      throw refuse(value, `${section} must be a mapping, with one indented "KEY: value" a line`);
  }
  // An empty field is one that was not given.
  return entries.filter((entry) => entry.section || entry.value || !catalog.find(entry));
}

function isPlain(node: Node | null): node is Scalar<string> {
  return isScalar(node) && node.type === "PLAIN" && !node.tag;
}

function isNull(node: Node): boolean {
  return isPlain(node) && /^(|~|null|Null|NULL)$/.test(node.value);
}
