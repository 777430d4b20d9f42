// Runs the files of abi/vectors, whose README gives the notation. It uses nothing that one of the runtimes lacks.
import { Engine } from "../../src/engine.ts";

const isMap = (v) => typeof v === "object" && v !== null && !Array.isArray(v) && !(v instanceof Uint8Array);
const pieces = (v) => (Array.isArray(v) ? v : [v]).map((piece) => (Array.isArray(piece) ? piece : [piece, 1]));

function unhex(written) {
  const runs = pieces(written).map(([text, count]) => ({
    count,
    bytes: text.split("'").flatMap((part, i) => {
      if (i % 2) return [...new TextEncoder().encode(part)];
      return (part.replaceAll(" ", "").match(/../g) ?? []).map((pair) => Number.parseInt(pair, 16));
    }),
  }));
  const out = new Uint8Array(runs.reduce((sum, run) => sum + run.bytes.length * run.count, 0));
  let at = 0;
  for (const { bytes, count } of runs) {
    for (let i = 0; i < bytes.length * count; i++) out[at++] = bytes[i % bytes.length];
  }
  return out;
}

function expand(v) {
  if (Array.isArray(v)) return v.map(expand);
  if (!isMap(v)) return v;
  if ("$hex" in v) return unhex(v.$hex);
  if ("$int" in v) return BigInt(v.$int);
  if ("$list" in v) return Array(v.$list[1]).fill(expand(v.$list[0]));
  if ("$text" in v) return pieces(v.$text).reduce((all, [text, count]) => all + text.repeat(count), "");
  return Object.fromEntries(Object.entries(v).map(([key, item]) => [key, expand(item)]));
}

function show(value) {
  return JSON.stringify(value ?? null, (_, v) => {
    if (typeof v === "bigint") return Number.isSafeInteger(Number(v)) ? Number(v) : { $int: `${v}` };
    return v instanceof Uint8Array ? { $bytes: v.join() } : v;
  });
}

function matches(got, want) {
  if (Array.isArray(want))
    return Array.isArray(got) && got.length === want.length && want.every((item, i) => matches(got[i], item));
  if (!isMap(want)) return show(got) === show(want);
  if ("$contains" in want) return typeof got === "string" && got.includes(want.$contains);
  const { "...": open, ...named } = want;
  if (!isMap(got) || !(open || Object.keys(got).every((key) => key in named))) return false;
  return Object.keys(named).every((key) => matches(got[key], named[key]));
}

function answer(engine, op, step, args) {
  try {
    return { result: "request" in step ? engine.exchange(unhex(step.request)) : engine.call(op, args) };
  } catch ({ code, field, message }) {
    return { error: { code, field, message } };
  }
}

/** Gives every reply, and a line for each that is not what its vector expects. */
export function runVectors(module, files) {
  const engine = new Engine(module);
  const [replies, failures] = [[], []];
  for (const { op, vectors } of files) {
    for (const vector of vectors) {
      const carried = {};
      for (const step of vector.steps ?? [vector]) {
        const got = answer(engine, op, step, { ...expand(vector.args), ...carried, ...expand(step.args) });
        const want = expand(step.result ? { result: step.result } : { error: { ...step.error, "...": true } });
        if (!matches(got, want)) failures.push(`${op ?? "envelope"}: ${vector.name}: ${show(got).slice(0, 1000)}`);
        if (got.result) carried.state = got.result.state;
        replies.push(show(got));
      }
    }
  }
  return { replies, failures };
}
