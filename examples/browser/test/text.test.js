// What the page reads and writes, without a browser. The command is the reference for files.
import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { load } from "solconnect";
import { runnerImport } from "vite";
import { validateFile } from "./command.js";

const source = async (name) =>
  (await runnerImport(fileURLToPath(new URL(`../src/${name}.ts`, import.meta.url)))).module;
const [{ Catalog }, { readPasted }, { writeConnectionFile }, { duration }] = await Promise.all(
  ["catalog", "paste", "write-file", "words"].map(source),
);
const core = await load();
const catalog = new Catalog(core.properties());
const read = (text) => readPasted(catalog, text).map(({ section, key, value }) => `${section}|${key}|${value}`);

test("lines give the same settings however they were copied", () => {
  const rows = [
    ["SHARE_PUBLISHER_SESSION", "true"],
    ["OAUTH2_CLIENT_SECRET", "a: b#c=="],
    ["client_channel", '{ "connectRetries": 3 }'],
  ];
  const lines = (format, end = "\n") => rows.map(([key, value]) => format(key, value)).join(end);
  const plain = (k, v) => `${k}=${v}`;
  for (const text of [
    lines(plain),
    `\uFEFF${lines(plain, "\r\n")}\r\n`,
    lines(plain, "\r"),
    `# from: production\n\n${lines(plain, "\n \t\n// note\n")}`,
    lines((k, v) => `  ${k} = ${v}\u00a0`),
    lines((k, v) => `${k}\t=\t${v}`),
    lines((k, v) => `export ${k}='${v}'`),
    lines((k, v) => `${k}\t${v}`),
    `Key\tValue\tEncrypt\r\n${lines((k, v) => `\t${k} \t${v}\t\tRemove`, "\r\n")}`,
    lines((k, v) => `${k}\t"${v.replaceAll('"', '""')}"`),
    `"Key"\t"Value"\n${lines((k, v) => `"${k}"\t"${v.replaceAll('"', '""')}"`)}`,
  ])
    assert.deepEqual(
      read(text),
      rows.map((row) => `properties|${row.join("|")}`),
      JSON.stringify(text),
    );
});

test("a line's key finds its section, by name or by the label on the connection tab", () => {
  const text =
    "Host=h\nMessage VPN Name\tv\nPASSWORD=\nAPI Token=t\ntcp.port=7\nhttp.proxyHost=p\nmaxWaitTime=5\nMINE=1";
  assert.deepEqual(read(text), [
    "|host|h",
    "|vpn|v",
    "|password|",
    "event_portal|api_token|t",
    "tcp|port|7",
    "container_properties|http.proxyHost|p",
    "tcp|maxWaitTime|5",
    "properties|MINE|1",
  ]);
});

test("a file may use the form's headings and labels, and the export then keeps what is no secret", () => {
  const entries = readPasted(catalog, "API Version: 1\nCustom Properties: {CLIENT_NAME: c}\nOAuth 2.0: {scope: s}");
  assert.equal(
    writeConnectionFile(catalog, entries).text,
    "event_portal:\n  api_version: 1\nproperties:\n  CLIENT_NAME: c\noauth:\n  scope: s\n",
  );
});

test("a member of client_channel in curly quotes is the known setting", () => {
  assert.deepEqual(read("properties:\n  client_channel: { “connectRetries”: 3 }"), [
    "properties|client_channel.connectRetries|3",
  ]);
});

test("a value is never taken from a later column", () => {
  assert.deepEqual(read("CLIENT_NAME\t\tRemove"), ["properties|CLIENT_NAME|"]);
  assert.throws(() => read("SSL_VALIDATE_CERTIFICATE\t\tfalse"), /more than two columns/);
});

test("a connection file means here what it means to the command", () => {
  for (const text of [
    "\uFEFF# note\r\n---\r\nhost: [a, 'b:1']\r\nvpn: 0123\r\nusername: 1e3\r\nProperties:\r\n  client_channel: {connectRetries: 2}\r\n",
    '{\n\t"host": "amqps://a",\n\t"vpn": null,\n\t"properties": {"PUB_ACK_WINDOW_SIZE": 7}\n}',
    "host: &h a\nvpn: ~\noauth:\ntcp:\n  <<: {port: 1, name: merged}\n  port: 2\n  host: *h\n  description: |\n    two\n    lines\n",
    "host:\ta\nproperties:\n  PUB_ACK_WINDOW_SIZE: 1\n  PUB_ACK_WINDOW_SIZE: 2\nproprties: {a: b}\n",
    "host: a\nusrname:\n'<<': {vpn: b}\nTCP: ~\nClient Username: app\n",
    "Host: a\npassword: # set later\nAPI Token: t\nCustom Properties:\n  client_channel: { “connectRetries”: 3 }\n",
  ]) {
    const [here, there] = [core.validate(readPasted(catalog, text)), validateFile(text)];
    assert.deepEqual(here.settings, there.settings, text);
    assert.deepEqual(...[here, there].map(({ diagnostics }) => diagnostics.map((d) => d.code).sort()), text);
  }
});

test("a file that the command refuses is refused here too, at the same line", () => {
  for (const line of [
    "password: {hunter2}",
    "password: {a: hunter2}",
    "password: [hunter2]",
    "password: #hunter2",
    "oauth: {client_secret: [hunter2]}",
    "oauth: {client_secret: a,hunter2}",
    "oauth: {client_secret:hunter2}",
    "properties: hunter2",
    "properties: ''",
    "properties: [hunter2]",
  ]) {
    const text = `host: a\n${line}\n`;
    assert.match(validateFile(text).diagnostics[0].message, /line 2: /, line);
    assert.throws(() => read(text), /^Error: line 2: (?!.*hunter2)/, line);
  }
});

test("a # after a space is part of a value only in quotes", () => {
  assert.deepEqual(read("password='a #b'"), ["|password|a #b"]);
  for (const text of ["password=a #b", 'vpn="a" # live', "vpn=a ; live"])
    assert.throws(() => read(text), /line 1 may end in a comment/, text);
});

test("text that cannot be read is refused by line, and never quoted", () => {
  for (const [text, message] of [
    ["host=a\nhunter2", /^line 2 is not KEY=VALUE/],
    ["host=a\npassword: hunter2==", /^line 2 is not KEY=VALUE/],
    ["OAUTH2_CLIENT_SECRET,hunter2==", /^line 1 is not KEY=VALUE/],
    ["```yaml\npassword: hunter2\n```", /Markdown/],
    ["host: a\nvpn: a\u2028b", /^line 2: .*line separator/],
    ["host:\u00a0a\nvpn: b", /no-break space/],
    ["KEY\ta\thunter2", /^line 1 has more than two columns/],
    ["host: a\npassword: *hunter2", /^line 2: a value starts with \*/],
    ["host: a\npassword: !hunter2", /^line 2: .* begins with ! or &/],
    ["host: a\npassword: &hunter2", /^line 2: .* begins with ! or &/],
    ["host: a\npassword: @hunter2", /^line 2: not valid YAML/],
    ["host: a\n---\nhost: hunter2", /^line 2: a second YAML document/],
    ["host: [[hunter2]]", /^line 1: .* must be a plain value/],
    ["tcp: &a {b: *a}", /nest deeper than the limit of 16/],
    [`a: &a ${"x".repeat(1 << 19)}\nb: [*a, *a, *a, *a]`, /limit of 2 MiB/],
    ["# only a comment", /no settings/],
  ])
    assert.throws(
      () => read(text),
      (error) => message.test(error.message) && !error.message.includes("hunter2"),
      text.slice(0, 40),
    );
});

test("pasted text may have 1 MiB and 2,000 settings, and no more", () => {
  assert.equal(read(`a=${"x".repeat((1 << 20) - 2)}`).length, 1);
  assert.throws(() => read(`a=${"x".repeat((1 << 20) - 1)}`), /1 MiB/);
  assert.equal(read("a=1\n".repeat(2000)).length, 2000);
  assert.throws(() => read("a=1\n".repeat(2001)), /2,000/);
});

test("any text is read or refused in the page's own words, and any value survives the export", () => {
  const pieces = [..."a1 \t\n\r=:#-'\"{}[],&*!|>?%@\\é", ": ", "<<", "null", "0123", "tcp", "  "];
  let seed = 7;
  const random = (n) => {
    seed = (seed * 48271) % 2147483647;
    return seed % n;
  };
  for (let i = 0; i < 1000; i++) {
    const text = Array.from({ length: 1 + random(12) }, () => pieces[random(pieces.length)]).join("");
    for (const pasted of [text, `host: a\n${text}`]) {
      try {
        read(pasted);
      } catch (error) {
        assert.match(error.message, /^(line \d+|the text)/, JSON.stringify(pasted));
      }
    }
    const entries = [{ section: "tcp", key: "description", value: text }];
    assert.deepEqual(readPasted(catalog, writeConnectionFile(catalog, entries).text), entries);
  }
});

test("the command reads exported values as they were typed", () => {
  for (const value of ["0123", "null", "~", "no", "*a", "!a", "a: b #c", "{a}", `'"\\`, "<<", "1e3", "-0", "a\nb"]) {
    const entries = Object.entries({ port: "1", description: value }).map(([key, value]) => ({
      section: "tcp",
      key,
      value,
    }));
    assert.equal(validateFile(writeConnectionFile(catalog, entries).text).settings.tcp.description, value);
  }
});

test("the export has a variable of its own for every secret, even under a misspelt key", () => {
  const secrets = core.properties().filter((info) => info.secret);
  const entries = [...secrets, { section: "properties", key: "OAUTH2_CLIENT_SCRET" }].map((s) => ({
    ...s,
    value: "hunter2",
  }));
  const { text, variables } = writeConnectionFile(catalog, [...entries, { key: "username", value: "${WHO}" }]);
  assert.doesNotMatch(text, /hunter2/);
  assert.equal(variables.length, entries.length + 1);
  assert.match(text, /^password: \$\{SOLACE_PASSWORD\}$/m);
  assert.equal(writeConnectionFile(catalog, [{ key: "password", value: "${MINE}" }]).text, "password: ${MINE}\n");
});

test("times are given in their two largest units", () => {
  const times = [0, 250, 1500, 59_990, 90_000, 3_599_900, 5_400_000, 90_000_000];
  assert.deepEqual(times.map(duration), [
    "0 s",
    "250 ms",
    "1.5 s",
    "1 min",
    "1 min 30 s",
    "1 h",
    "1 h 30 min",
    "1 d 1 h",
  ]);
});
