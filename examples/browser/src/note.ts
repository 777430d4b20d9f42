import type { Diagnostic, Edit } from "solconnect";
import { button, el } from "./dom.ts";
import { sentence } from "./words.ts";

/** A diagnostic with its advice and, where the core gave edits, a button that makes them. */
export function diagnosticNote(diagnostic: Diagnostic, fix: (d: Diagnostic) => void, withField: boolean): HTMLElement {
  const { severity, field, message, edits = [] } = diagnostic;
  return el(
    "div",
    { class: `note ${severity}` },
    el(
      "p",
      {},
      el("strong", {}, severity === "error" ? "Error " : "Warning "),
      withField && el("code", {}, `${field} `),
      sentence(message),
    ),
    diagnostic.fix !== "" && el("p", {}, sentence(diagnostic.fix)),
    edits.length > 0 && button(`Fix: ${edits.map(describe).join(", ")}`, () => fix(diagnostic)),
  );
}

function describe({ action, key, value }: Edit): string {
  if (action === "remove") return `remove ${key}`;
  return action === "rename" ? `rename to ${value}` : `set ${key} to ${value || "nothing"}`;
}
