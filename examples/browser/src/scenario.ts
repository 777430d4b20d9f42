import { el, fill } from "./dom.ts";
import type { Scenario } from "./timeline.ts";

const units = { s: 1000, min: 60_000, h: 3_600_000 };
const longest = 366 * 24 * units.h;

/** Adds the timeline's inputs to root. The function returned reads them, and gives nothing while one is out of range. */
export function scenarioInputs(root: HTMLElement, changed: () => void): () => Scenario | undefined {
  const interval = timeInput("Publish every", 2, "min");
  const sendTime = timeInput("A Send takes", 1, "s");
  const tokenLifetime = timeInput("A token lives", 60, "min");
  fill(root, interval.element, sendTime.element, tokenLifetime.element).addEventListener("input", changed);
  return () => {
    const scenario = { interval: interval.ms(), sendTime: sendTime.ms(), tokenLifetime: tokenLifetime.ms() };
    return Object.values(scenario).every((ms) => ms >= units.s && ms <= longest) ? scenario : undefined;
  };
}

function timeInput(label: string, value: number, unit: keyof typeof units) {
  const amount = el("input", { type: "number", min: "0", step: "any", value: String(value), autocomplete: "off" });
  const options = Object.entries(units).map(([name, ms]) => new Option(name, String(ms), false, name === unit));
  const scale = el("select", { "aria-label": `${label}: unit`, autocomplete: "off" }, ...options);
  return {
    element: el("div", {}, el("label", {}, label, amount), scale),
    ms: () => Math.round(amount.valueAsNumber * Number(scale.value)),
  };
}
