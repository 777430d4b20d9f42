import type { Diagnostic, Entry, PropertyInfo } from "solconnect";
import { type Catalog, fieldName, type Name } from "./catalog.ts";
import { withCompletion } from "./complete.ts";
import { button, type Child, el, fill, hint, newId } from "./dom.ts";
import type { Draft } from "./draft.ts";
import { connectionTab, type Field, titles } from "./layout.ts";
import { diagnosticNote } from "./note.ts";

export interface FormEvents {
  /** The draft has been changed in place. */
  changed(): void;
  fix(diagnostic: Diagnostic): void;
  /** Several rows were pasted into a table. */
  pasted(text: string, section: string): void;
}

/** One field or table row, with the place for its diagnostics. */
interface Slot {
  row: Entry;
  input: HTMLInputElement;
  notes: HTMLElement;
}

/** The inputs of one draft. They write to it as the user types. */
export class Form {
  readonly #root: HTMLElement;
  readonly #catalog: Catalog;
  readonly #events: FormEvents;
  readonly #opened = new Set<string>();
  #draft: Draft = [];
  #slots: Slot[] = [];
  /** For each table, the place for diagnostics about a key that it lacks. */
  #tableNotes = new Map<string, HTMLElement>();

  constructor(root: HTMLElement, catalog: Catalog, events: FormEvents) {
    this.#root = root;
    this.#catalog = catalog;
    this.#events = events;
  }

  edit(draft: Draft): void {
    this.#draft = draft;
    this.#slots = [];
    this.#tableNotes.clear();
    const tab = (section: string) => this.#fields(connectionTab.filter((field) => field.section === section));
    const all = (section: string) => this.#fields(this.#catalog.section(section).map((s) => ({ ...s, label: s.key })));
    fill(
      this.#root,
      el(
        "section",
        { class: "card", "aria-label": "Connection" },
        el("h2", {}, "Connection"),
        tab(""),
        el("h3", {}, titles.properties),
        this.#table("properties", "Custom property"),
        el("h3", {}, titles.event_portal),
        tab("event_portal"),
      ),
      this.#fold(titles.oauth, () => all("oauth")),
      this.#fold(titles.container_properties, () => this.#table("container_properties", "Container property")),
      this.#fold("TCP connection", () => all("tcp")),
      this.#fold("Other settings", () => this.#table("", "Other setting")),
    );
  }

  /** Puts each diagnostic beside its field, and returns those that have none. */
  annotate(diagnostics: Diagnostic[]): Diagnostic[] {
    for (const notes of this.#tableNotes.values()) fill(notes);
    for (const { input, notes } of this.#slots) {
      fill(notes);
      input.closest(".slot")?.removeAttribute("data-severity");
      input.removeAttribute("aria-invalid");
    }
    const find = this.#finder();
    return diagnostics.filter((diagnostic) => {
      const name = this.#catalog.split(diagnostic.field);
      const slot = find(name);
      const notes = slot?.notes ?? (name.section ? this.#tableNotes.get(name.section) : undefined);
      notes?.append(diagnosticNote(diagnostic, this.#events.fix, !slot));
      notes?.closest("details")?.setAttribute("open", "");
      if (diagnostic.severity === "error") slot?.input.setAttribute("aria-invalid", "true");
      slot?.input.closest(".slot")?.setAttribute("data-severity", slot.input.ariaInvalid ? "error" : "warning");
      return !notes;
    });
  }

  /** Moves the focus to a setting's input or, if it has none, to its table. */
  focus(name: Name): void {
    const table = this.#tableNotes.get(name.section ?? "")?.parentElement;
    const target = this.#finder()(name)?.input ?? table?.querySelector<HTMLElement>(".add") ?? this.#slots[0]?.input;
    target?.closest("details")?.setAttribute("open", "");
    target?.focus();
  }

  /** Finds the slot of a name, or of the nearest setting that holds it, as client_channel holds its members. */
  #finder(): (name: Name) => Slot | undefined {
    const slots = new Map(this.#slots.map((slot) => [this.#catalog.identity(slot.row), slot]));
    return ({ section, key }) => {
      const parts = key.replace(/\[\d+\]/, "").split(".");
      for (; parts.length > 0; parts.pop()) {
        const slot = slots.get(this.#catalog.identity({ section, key: parts.join(".") }));
        if (slot) return slot;
      }
      // An unknown section is reported once, by its name.
      return section ? undefined : this.#slots.find(({ row }) => row.section === key);
    };
  }

  #fold(title: string, build: () => HTMLElement): HTMLElement {
    const first = this.#slots.length;
    const details = el("details", { class: "card" }, el("summary", {}, title), build());
    details.open = this.#opened.has(title) || this.#slots.slice(first).some(({ row }) => row.value !== "");
    details.addEventListener("toggle", () => (details.open ? this.#opened.add(title) : this.#opened.delete(title)));
    return details;
  }

  #fields(fields: Field[]): HTMLElement {
    return el("div", { class: "fields" }, ...fields.map((field) => this.#field(field)));
  }

  #field({ label, section, key, example }: Field): HTMLElement {
    const identity = this.#catalog.identity({ section, key });
    const row = this.#draft.find((r) => this.#catalog.identity(r) === identity) ?? { section, key, value: "" };
    const info = this.#catalog.find(row);
    // An empty field is a setting that was not given.
    const sync = () => {
      const at = this.#draft.indexOf(row);
      if (row.value === "" && at >= 0) this.#draft.splice(at, 1);
      if (row.value !== "" && at < 0) this.#draft.push(row);
    };
    const { input, control, below } = this.#valueInput(row, sync);
    input.placeholder = example ?? info?.default ?? "";
    input.title = info?.help ?? "";
    const help = !connectionTab.some((field) => field.label === label) && info && hint(info.help);
    const wide = identity === "host" || info?.type === "url";
    return el(
      "div",
      { class: `slot field${wide ? " wide" : ""}` },
      el("label", { for: input.id }, label),
      control,
      help,
      below,
    );
  }

  #valueInput(row: Entry, sync?: () => void) {
    const input = textInput(row.value, (value) => {
      row.value = value;
      sync?.();
      this.#events.changed();
    });
    input.classList.toggle("secret", this.#catalog.isSecret(row));
    const below = el("div", { id: newId(), class: "notes" });
    input.setAttribute("aria-describedby", below.id);
    this.#slots.push({ row, input, notes: below });
    const control = withCompletion(input, () => valuesOf(this.#catalog.find(row)).map((text) => ({ text })));
    return { input, control, below };
  }

  /** The table of one section or, for "", of every row that has no other place. */
  #table(section: string, noun: string): HTMLElement {
    const placed = new Set(this.#slots.map((slot) => slot.row));
    const rows = this.#draft.filter((row) => (section ? row.section === section : !placed.has(row)));
    const body = el("div");
    const notes = el("div", { class: "notes" });
    this.#tableNotes.set(section, notes);
    const append = (row: Entry) => body.appendChild(this.#tableRow(row, section, noun, add));
    const add: HTMLElement = button(
      `Add ${noun.toLowerCase()}`,
      () => {
        const row = { section, key: "", value: "" };
        this.#draft.push(row);
        append(row).querySelector("input")?.focus();
      },
      { class: "add" },
    );
    for (const row of rows) append(row);
    return el("div", { class: "table" }, body, notes, add);
  }

  #tableRow(row: Entry, section: string, noun: string, add: HTMLElement): HTMLElement {
    const { input, control, below } = this.#valueInput(row);
    const help = el("p", { id: newId(), class: "hint" });
    const explain = () => {
      const info = this.#catalog.find(row);
      const name = row.key.trim() || `the new ${noun.toLowerCase()}`;
      fill(help, ...(info ? explanation(info) : []));
      input.placeholder = info?.default ?? "Value";
      // A secret stays hidden while its key is being retyped.
      input.classList.toggle(
        "secret",
        this.#catalog.isSecret(row) || (!info && !!row.value && input.matches(".secret")),
      );
      input.ariaLabel = `Value of ${name}`;
      remove.ariaLabel = `Remove ${name}`;
    };
    const key = textInput(section ? row.key : fieldName(row), (text) => {
      Object.assign(row, section ? { key: text } : this.#catalog.split(text));
      explain();
      this.#events.changed();
    });
    key.placeholder = "Key";
    key.ariaLabel = `${noun} key`;
    key.setAttribute("aria-describedby", `${help.id} ${below.id}`);
    key.addEventListener("paste", (event) => {
      const text = event.clipboardData?.getData("text/plain") ?? "";
      if (!/[=\t\n]/.test(text.trim())) return;
      event.preventDefault();
      this.#events.pasted(text, section || "properties");
    });
    const remove = button("×", () => {
      this.#draft.splice(this.#draft.indexOf(row), 1);
      this.#slots = this.#slots.filter((slot) => slot.row !== row);
      element.remove();
      add.focus();
      this.#events.changed();
    });
    const keys = withCompletion(key, () => this.#keysFor(section));
    const element = el("div", { class: "slot row" }, keys, control, remove, help, below);
    explain();
    return element;
  }

  #keysFor(section: string) {
    const onTab = new Set(connectionTab.map(fieldName));
    return (section ? [section] : ["", "event_portal"])
      .flatMap((name) => this.#catalog.section(name))
      .filter((info) => !onTab.has(fieldName(info)))
      .sort((a, b) => Number(b.support === "applied") - Number(a.support === "applied"))
      .map((info) => ({ text: section ? info.key : fieldName(info), help: info.help }));
  }
}

/** An input that no spell checker, password manager or session restore should read, keep or fill. */
function textInput(value: string, changed: (value: string) => void): HTMLInputElement {
  const input = el("input", {
    id: newId(),
    type: "text",
    autocomplete: "off",
    autocapitalize: "off",
    autocorrect: "off",
    spellcheck: "false",
    "data-1p-ignore": "",
    "data-bwignore": "",
    "data-lpignore": "true",
  });
  input.value = value.replaceAll("\n", " ");
  input.addEventListener("input", () => changed(input.value));
  return input;
}

function valuesOf(info: PropertyInfo | undefined): string[] {
  return info?.type === "bool" ? ["true", "false"] : (info?.values ?? []);
}

function explanation({ help, range, default: byDefault }: PropertyInfo): Child[] {
  return [help, range && ` Range: ${range}.`, byDefault && ` Default: ${byDefault}.`];
}
