import type { Core, Diagnostic, Entry, Report } from "solconnect";
import type { Catalog } from "./catalog.ts";
import { button, byId, el, fill, hint } from "./dom.ts";
import { exportCard } from "./export.ts";
import type { Form } from "./form.ts";
import { diagnosticNote } from "./note.ts";
import { scenarioInputs } from "./scenario.ts";
import { settingsView } from "./settings.ts";
import { timelineView } from "./timeline.ts";
import { messageOf, plural } from "./words.ts";
import { writeConnectionFile } from "./write-file.ts";

/** Wires up everything that follows from one configuration. The function returned checks one, and shows the results. */
export function results(
  core: Core,
  catalog: Catalog,
  form: Form,
  fix: (d: Diagnostic) => void,
): (entries: Entry[], label: string) => void {
  let report: Report | undefined;
  let label = "";
  const showFile = exportCard();
  const scenario = scenarioInputs(byId("timeline-inputs"), () => showTimeline());

  function showTimeline() {
    const [charts, supposed] = [byId("charts"), scenario()];
    if (!report?.valid) fill(charts, hint("Appears once the configuration is valid."));
    else if (report.settings.hosts.length === 0) fill(charts, hint("Needs a broker's host, written without ${NAME}."));
    else if (!supposed) fill(charts, hint("Give times from a second to a year."));
    else fill(charts, ...timelineView(core, report.settings, supposed));
  }

  function showVerdict(verdict: string, tone: string) {
    const text = label + verdict;
    for (const id of ["verdict", "status"]) {
      // Setting the same text again would have it read out at every key.
      if (byId(id).textContent !== text) byId(id).textContent = text;
      byId(id).className = tone;
    }
  }

  function showDiagnostics({ valid, diagnostics }: Report) {
    const errors = diagnostics.filter((d) => d.severity === "error").length;
    const warnings = diagnostics.length - errors;
    const counts = [errors && plural(errors, "error"), warnings && plural(warnings, "warning")]
      .filter(Boolean)
      .join(" and ");
    if (!valid) showVerdict(`Not valid: ${counts}`, "error");
    else showVerdict(warnings ? `Valid, with ${counts}` : "Valid", warnings ? "warning" : "valid");
    const unplaced = new Set(form.annotate(diagnostics));
    const links = diagnostics
      .filter((d) => !unplaced.has(d))
      .map((d) =>
        button(d.field, () => form.focus(catalog.split(d.field)), { class: `jump ${d.severity}`, title: d.message }),
      );
    fill(
      byId("problems"),
      links.length > 0 && el("div", { class: "buttons" }, ...links),
      ...[...unplaced].map((d) => diagnosticNote(d, fix, true)),
    );
  }

  return (entries, name) => {
    label = name;
    report = undefined;
    let advice = "Fill in the form, paste what you have, or load the example.";
    try {
      if (entries.length > 0) report = core.validate(entries);
      else showVerdict("Nothing to check yet", "");
    } catch (error) {
      showVerdict("Cannot be checked", "error");
      advice = messageOf(error);
    }
    if (report) showDiagnostics(report);
    else {
      form.annotate([]);
      fill(byId("problems"), hint(advice));
    }
    const settings = byId("settings");
    fill(settings, ...(report ? settingsView(report.settings, settings.querySelector("details")?.open === true) : []));
    showTimeline();
    if (!report?.valid) showFile("Appears once the configuration is valid, with each secret as ${NAME}.");
    else if (entries.some(({ key }) => /[=:]/.test(key)))
      showFile("A key holds = or :, and so perhaps a secret. Correct it first.");
    else showFile(writeConnectionFile(catalog, entries));
  };
}
