import type * as abi from "./abi.js";

/** Finds the settings that a publisher over fetch cannot carry out. One that would be unsafe to ignore is an error. */
export function beyondFetch({ hosts, auth, tls, proxy, ...s }: abi.Settings): abi.Diagnostic[] {
  const found: abi.Diagnostic[] = [];
  const check = (severity: string, isSet: unknown, field: string, message: string, fix: string) => {
    if (isSet) found.push({ severity, code: "not_over_fetch", field, message, fix });
  };
  const restHost = "Use the Message VPN's REST host, such as https://broker.example:9443.";
  check(
    "error",
    hosts[0]?.protocol !== "rest",
    "host",
    "is an AMQP host, and JavaScript publishes only over REST",
    restHost,
  );
  check(
    "error",
    s.password_file,
    "password_file",
    "is not read in JavaScript",
    "Give the password, or ${NAME}, as password.",
  );
  const login = auth.oauth?.grant === "authorization_code";
  check("error", login, "oauth.grant_type", "needs the token file of solconnect login", "Use client credentials.");

  const ownFetch = "Remove it. Set this up in the runtime, or pass the publisher a fetch that does it.";
  const runtime = (severity: string, settings: Record<string, unknown>) => {
    for (const [field, isSet] of Object.entries(settings))
      check(severity, isSet, field, "cannot be applied through fetch", ownFetch);
  };
  runtime("error", {
    container_properties:
      proxy.host && (proxy.broker || (auth.oauth && (proxy.oauth || auth.source === "oauth_standard"))),
  });
  runtime("warning", { "properties.CLIENT_NAME": s.client_name, "properties.LOCALHOST": s.local_host });
  if (!hosts.some((host) => host.tls)) return found;
  runtime("error", {
    "properties.SSL_TRUST_STORE": tls.trust_store,
    "properties.SSL_KEY_STORE": tls.key_store,
    "properties.SSL_TRUSTED_COMMON_NAME_LIST": tls.trusted_common_names?.length,
    "properties.SSL_CIPHER_SUITES": tls.cipher_suites?.length,
    "properties.SSL_PROTOCOL": tls.min_version !== "1.2",
    "properties.SSL_SERVER_NAME": tls.server_name,
  });
  runtime("warning", {
    "properties.SSL_VALIDATE_CERTIFICATE": !tls.validate_certificate,
    "properties.SSL_VALIDATE_CERTIFICATE_HOST": tls.validate_certificate && !tls.validate_host,
  });
  return found;
}
