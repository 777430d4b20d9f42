import type { Core, Entry } from "solconnect";
import { type Child, el, hint } from "./dom.ts";
import { overREST } from "./settings.ts";

/** Says whether Sends under two configurations would share a connection, and if not, every reason. */
export function comparisonView(core: Core, a: Entry[], b: Entry[]): Child[] {
  const sides = Object.entries({ A: a, B: b }).map(([name, entries]) => ({ name, ...core.validate(entries) }));
  const unfit = sides.find(({ valid, settings }) => !valid || settings.hosts.length === 0);
  if (unfit)
    return [
      hint(`Configuration ${unfit.name} ${unfit.valid ? "does not spell out its host" : "has errors to fix first"}.`),
    ];

  const reasons: Child[][] = sides.flatMap(({ name, settings }) => {
    if (overREST(settings)) return [[`${name} publishes over REST, which has no session to share.`]];
    const { share_publisher_session } = settings;
    if (core.call("plan_send", { mode: "persistent", share_publisher_session }).shared) return [];
    return [[`${name} does not set `, el("code", {}, "SHARE_PUBLISHER_SESSION"), " to true."]];
  });
  const [keysA, keysB] = [core.sessionKeys(a), core.sessionKeys(b)];
  const [partsA, partsB] = [keysA, keysB].map(({ parts }) => new Map(parts.map(({ name, value }) => [name, value])));
  for (const name of new Set([...keysA.parts, ...keysB.parts].map((part) => part.name))) {
    const [inA, inB] = [partsA?.get(name), partsB?.get(name)];
    if (inA !== inB)
      reasons.push([el("code", {}, name), inA && inB ? " differs." : ` is set only in ${inA ? "A" : "B"}.`]);
  }
  if (reasons.length === 0 && keysA.session === keysB.session)
    return [
      el(
        "p",
        {},
        el("strong", { class: "good" }, "Yes. "),
        "Their Direct and Persistent Sends share one, within one process.",
      ),
    ];
  return [
    el("p", {}, el("strong", { class: "bad" }, "No. "), "They use separate connections:"),
    el("ul", {}, ...reasons.map((reason) => el("li", {}, ...reason))),
  ];
}
