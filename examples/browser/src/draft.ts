import type { Edit, Entry } from "solconnect";
import type { Catalog } from "./catalog.ts";

/** A configuration as it is being typed: in order, with repeats and mistakes kept for the core to judge. */
export type Draft = Entry[];

/** What the core is asked about. A table's blank row says nothing. */
export function entriesOf(draft: Draft): Entry[] {
  return draft.filter((row) => row.key.trim() !== "" || row.value !== "");
}

/** The row that an edit means: the last with its very spelling, or else with any. */
function target(catalog: Catalog, draft: Draft, edit: Edit): Entry | undefined {
  const rows = draft.filter((row) => catalog.identity(row) === catalog.identity(edit));
  return rows.findLast((row) => row.key.trim() === edit.key.trim()) ?? rows.at(-1);
}

/** Carries out a diagnostic's edits, and returns the last row that they leave changed. */
export function applyEdits(catalog: Catalog, draft: Draft, edits: Edit[]): Entry | undefined {
  let changed: Entry | undefined;
  for (const edit of edits) {
    const { action, section, key, value = "" } = edit;
    let row = target(catalog, draft, edit);
    if (!row && action === "set") {
      row = { section, key, value };
      draft.push(row);
    }
    // An edit that names no row can name a whole section.
    if (!row && action === "rename" && !section)
      for (const member of draft.filter((r) => r.section === key)) changed = Object.assign(member, { section: value });
    if (!row) continue;
    if (action === "remove") draft.splice(draft.indexOf(row), 1);
    else changed = Object.assign(row, action === "rename" ? { key: value } : { value });
  }
  return changed;
}

/** Adds entries. They replace what the draft had for the same settings, but not each other. */
export function merge(catalog: Catalog, draft: Draft, added: Entry[]): Draft {
  const replaced = new Set(added.map((row) => catalog.identity(row)));
  return [...entriesOf(draft).filter((row) => !replaced.has(catalog.identity(row))), ...added];
}
