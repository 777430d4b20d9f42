import type { abi, Core, Settings } from "solconnect";
import { type Child, el, hint } from "./dom.ts";
import { overREST } from "./settings.ts";
import { duration, plural, sentence } from "./words.ts";

/** What the user supposes, in milliseconds. */
export interface Scenario {
  interval: number;
  sendTime: number;
  tokenLifetime: number;
}

interface Span {
  from: number;
  to: number;
  kind?: string;
}

const sendCount = 6;
const tokenCount = 3;

export function timelineView(core: Core, settings: Settings, scenario: Scenario): Child[] {
  const { oauth } = settings.auth;
  return [
    el("h3", {}, "Connection"),
    ...connectionChart(core, settings, scenario),
    el("h3", {}, "Token refreshes"),
    ...(oauth ? tokenChart(core, oauth, scenario.tokenLifetime) : [hint("This login uses no OAuth tokens.")]),
  ];
}

function connectionChart(core: Core, settings: Settings, { interval, sendTime }: Scenario): Child[] {
  if (overREST(settings)) return [hint("REST has no publisher session, so sharing and its timeout do not apply.")];
  const sends = Array.from({ length: sendCount }, (_, i) => ({ from: i * interval, to: i * interval + sendTime }));
  const ttlSecs = Number(settings.shared_session_ttl_secs);
  const { shared } = core.call("plan_send", {
    mode: "persistent",
    share_publisher_session: settings.share_publisher_session,
  });
  const connections = shared ? sharedConnections(core, sends, ttlSecs) : sends;
  const end = connections.at(-1)?.to ?? 0;
  const linger = duration(end - (sends.at(-1)?.to ?? 0));
  let advice = "Each Send opens and closes its own. Set SHARE_PUBLISHER_SESSION to true to keep one open.";
  if (shared && connections.length === 1) advice = `It stays open on the broker for ${linger} after the last one.`;
  else if (shared)
    advice = `Each expires after ${linger} idle. Set SHARED_PUBLISHER_SESSION_TTL_SECS above the interval.`;
  return [
    el("p", {}, el("strong", {}, `${sendCount} Sends use ${plural(connections.length, "connection")}. `), advice),
    chart(end, [
      ["Sends", sends.map((send) => ({ ...send, kind: "event" }))],
      ["Open", connections],
    ]),
    shared && settings.auth.oauth?.grant && hint("Not drawn: a connection is also replaced before its token expires."),
  ];
}

/** Plays the Sends through the core's session machine, as a host would, and notes when it opens and closes. */
function sharedConnections(core: Core, sends: Span[], ttl_secs: number): Span[] {
  const connections: Span[] = [];
  let state: abi.SessionState = {};
  let openedAt = 0;
  let timer: number | undefined;
  const step = (event: string, now_ms: number) => {
    const result = core.sessionStep({ state, event, now_ms, ttl_secs, generation: state.generation ?? 0 });
    state = result.state;
    for (const command of result.commands) {
      if (command === "open") openedAt = now_ms;
      if (command === "close") connections.push({ from: openedAt, to: now_ms });
      timer = command === "start_timer" ? Number(state.close_at_ms) : undefined;
    }
  };
  const events = sends.flatMap(({ from, to }) => [
    { event: "acquire", at: from },
    { event: "release", at: to },
  ]);
  for (const { event, at } of events.sort((a, b) => a.at - b.at)) {
    if (timer !== undefined && timer <= at) step("tick", timer);
    step(event, at);
  }
  if (timer !== undefined) step("tick", timer);
  return connections;
}

function tokenChart(core: Core, oauth: abi.OAuth, lifetimeMs: number): Child[] {
  const { rule, explanation, tokens } = core.refreshSchedule(oauth, lifetimeMs, tokenCount);
  const lanes = tokens.map((token, i): [string, Span[]] => {
    const [from, expires] = [Number(token.issued_ms), Number(token.expires_ms)];
    const renew = Number(token.renew_ms) || expires;
    return [
      `Token ${i + 1}`,
      [
        { from, to: renew },
        { from: renew, to: expires, kind: "spare" },
      ].filter((s) => s.to > s.from),
    ];
  });
  const renewals = tokens.filter((token) => token.renew_ms).map((token) => duration(Number(token.renew_ms)));
  return [
    el(
      "p",
      {},
      el(
        "strong",
        {},
        renewals.length > 0
          ? `${rule === "fetch_interval" ? "Fetched again" : "Refreshed"} at ${renewals.join(", ")}. `
          : "Never refreshed. ",
      ),
      sentence(explanation),
    ),
    chart(Number(tokens.at(-1)?.expires_ms), lanes),
    renewals.length > 0 && hint("Solid: in use. Hatched: replaced, but not yet expired."),
  ];
}

// Steps that read well on a time axis, in seconds.
const steps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];

/** The sentence above a chart says the same, so the chart itself is hidden from screen readers. */
function chart(end: number, lanes: [label: string, spans: Span[]][]): HTMLElement {
  const percent = (ms: number) => `${(100 * ms) / end}%`;
  const bar = ({ from, to, kind = "" }: Span) => {
    const element = el("span", { class: `bar ${kind}`, title: `${duration(from)} to ${duration(to)}` });
    Object.assign(element.style, { left: percent(from), width: percent(to - from) });
    return element;
  };
  const step = 1000 * (steps.find((s) => s * 5000 > end) ?? Math.ceil(end / 4 / 86_400_000) * 86400);
  const ticks = Array.from({ length: Math.floor((0.92 * end) / step) + 1 }, (_, i) => {
    const tick = el("span", {}, i === 0 ? "0" : duration(i * step));
    tick.style.left = percent(i * step);
    return tick;
  });
  return el(
    "div",
    { class: "chart", "aria-hidden": "true" },
    ...lanes.flatMap(([label, spans]) => [el("span", {}, label), el("div", { class: "lane" }, ...spans.map(bar))]),
    el("div", { class: "axis" }, ...ticks),
  );
}
