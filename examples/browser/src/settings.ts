import type { abi, Settings } from "solconnect";
import { type Child, el, hint } from "./dom.ts";
import { duration, plural, sentence } from "./words.ts";

const logins: Record<string, string> = {
  none: "None",
  basic: "Username and password",
  client_certificate: "Client certificate",
  oauth_access_token: "OAuth, with a fixed access token",
  oauth_refresh_token: "OAuth, with a refresh token",
  oauth_client_credentials: "OAuth, with client credentials",
  oauth_standard: "OAuth, standard configuration",
};

type Line = [term: string, ...detail: Child[]];

/** The settings that matter most, in words, and then all of them as the core gives them. */
export function settingsView(settings: Settings, expanded: boolean): Child[] {
  const lines = settings.hosts.length > 0 ? brokerLines(settings) : [];
  const { event_portal: portal, tcp } = settings;
  if (portal) lines.push(["Event Portal", `API version ${portal.api_version}`, hint(portal.base_url)]);
  if (tcp)
    lines.push([
      "TCP",
      el("code", {}, address(tcp)),
      hint(tcp.pooling ? `Pooled; ${tcp.when_exhausted} when exhausted` : "Not pooled"),
    ]);
  const json = el(
    "pre",
    {},
    JSON.stringify(settings, (_, v) => (typeof v === "bigint" ? String(v) : v), 2),
  );
  return [
    el("h3", {}, "Resolved settings"),
    el("dl", {}, ...lines.flatMap(([term, ...detail]) => [el("dt", {}, term), el("dd", {}, ...detail)])),
    el("details", expanded ? { open: "" } : {}, el("summary", {}, "Every setting, with defaults filled in"), json),
  ];
}

function address({ host, port }: { host: string; port: number }): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

export function overREST(settings: Settings): boolean {
  return settings.hosts[0]?.protocol === "rest";
}

function brokerLines(settings: Settings): Line[] {
  const { hosts, auth, channel, proxy } = settings;
  const host = (h: abi.Host) =>
    el(
      "div",
      {},
      el("code", {}, address(h)),
      " ",
      el("span", { class: "tag" }, `${h.protocol.toUpperCase()}${h.tls ? " · TLS" : " · no TLS"}`),
    );
  const budget = Number(channel.reconnect_budget_ms);
  const lines: Line[] = [
    [hosts.length > 1 ? "Hosts, in order" : "Host", ...hosts.map(host)],
    ["Message VPN", settings.vpn, hint("The port picks the VPN; this name does not route.")],
    ["Login", logins[auth.source] ?? auth.source, auth.reason && hint(sentence(auth.reason))],
    ["Reconnecting", budget < 0 ? "For ever" : `For ${duration(budget)}, if every attempt fails at once`],
  ];
  if (!overREST(settings)) {
    const ttl = duration(Number(settings.shared_session_ttl_secs) * 1000);
    lines.push(
      [
        "Publishing",
        settings.share_publisher_session
          ? `One shared connection, closed after ${ttl} idle`
          : "A connection for each Send",
      ],
      [
        "Window",
        `${plural(settings.pub_ack_window_size, "unconfirmed message")}, for up to ${duration(Number(settings.ack_timeout_ms))}`,
      ],
    );
  }
  if (proxy.broker)
    lines.push(["Proxy", proxy.host ? address({ host: proxy.host, port: proxy.port ?? 0 }) : "From the environment"]);
  return lines;
}
