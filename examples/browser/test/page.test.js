import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { validateFile } from "./command.js";
import { startSite } from "./site.js";

const site = await startSite();
after(site.close);

/** Every test also shows that the page made no request after loading, threw nothing and kept within its policy. */
function pageTest(name, run, options) {
  test(name, async (t) => {
    const page = await site.open(options);
    t.after(() => page.close());
    const faults = [];
    page.on("request", (request) => faults.push(`request for ${request.url()}`));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => faults.push(message.text()));
    await run(page);
    assert.deepEqual(faults, []);
  });
}

const field = (page, label) => page.getByLabel(label, { exact: true });
const press = (page, name) => page.getByRole("button", { name }).first().click();
const says = async (page, selector, pattern) => assert.match(await page.locator(selector).innerText(), pattern);
const notesOf = (input) =>
  input.evaluate((e) => document.getElementById(e.getAttribute("aria-describedby")).textContent);

async function paste(page, text, how = "Replace the form") {
  if (!(await page.locator("#paste").isVisible())) await page.locator("#paste-card summary").click();
  await page.locator("#paste").fill(text);
  await press(page, how);
}

const shared = "host=amqps://a.example\nusername=app\npassword=hunter2\nSHARE_PUBLISHER_SESSION=true\n";

pageTest("a mistake gets a diagnostic and a fix, and solconnect validate accepts the export", async (page) => {
  await field(page, "Host").pressSequentially("tcps://broker.example:55443");
  assert.match(await notesOf(field(page, "Host")), /SMF port/);
  await field(page, "Client Username").fill("app");
  await field(page, "Password").fill("hunter2");
  await press(page, "Add custom property");
  await page.keyboard.type("PUB_ACK_WINDOW_SIZ");
  await page.keyboard.press("Tab");
  await page.keyboard.type("500");
  await press(page, "Fix: rename to PUB_ACK_WINDOW_SIZE");

  const size = field(page, "Value of PUB_ACK_WINDOW_SIZE");
  assert.match(await notesOf(size), /^Error.*255/s);
  assert.equal(await size.getAttribute("aria-invalid"), "true");
  await says(page, "#verdict", /^Not valid: 1 error and 1 warning$/);
  assert.equal(await page.locator("#download").isDisabled(), true);
  await size.fill("50");
  await press(page, /^Fix: set host/);
  await says(page, "#verdict", /^Valid$/);
  await says(page, "#settings", /broker\.example:5671.*Username and password.*50 unconfirmed messages/s);

  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download")]);
  const file = readFileSync(await download.path(), "utf8");
  assert.equal(
    file,
    "host: tcps://broker.example:5671\nusername: app\npassword: ${SOLACE_PASSWORD}\nproperties:\n  PUB_ACK_WINDOW_SIZE: 50\n",
  );
  const { status, diagnostics, settings } = validateFile(file, { SOLACE_PASSWORD: "hunter2" });
  assert.deepEqual([status, diagnostics], [0, []]);
  assert.deepEqual(settings, JSON.parse(await page.locator("#settings pre").textContent()));
});

pageTest(
  "the example's fixes make it valid, Copy copies the file, and Undo takes each step back",
  async (page) => {
    await press(page, "Load an example");
    for (let i = 0; i < 3; i++) await press(page, /^Fix/);
    await says(page, "#verdict", /^Valid$/);
    await press(page, /^Copy$/);
    await page.getByRole("button", { name: "Copied" }).waitFor();
    assert.match(
      await page.evaluate(() => navigator.clipboard.readText()),
      /SECRET: \$\{SOLACE_OAUTH2_CLIENT_SECRET\}/,
    );
    await press(page, "Clear");
    await says(page, "#verdict", /^Nothing to check/);
    await press(page, "Undo");
    await says(page, "#verdict", /^Valid$/);
    await press(page, "Undo");
    await says(page, "#verdict", /^Not valid: 1 error$/);
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);

pageTest("fixes also remove, add and move settings, and rename a section", async (page) => {
  await paste(
    page,
    "host: a\nPUB_ACK_WINDOW_SIZE: 9\nproprties: {PUB_ACK_TIME: 50, SHARED_PUBLISHER_SESSION_TTL_SECS: 60}",
  );
  for (let i = 0; i < 4; i++) await press(page, /^Fix/);
  await says(page, "#verdict", /^Valid$/);
  assert.deepEqual((await page.locator("#file").innerText()).trim().split(/\n */).sort(), [
    "PUB_ACK_WINDOW_SIZE: 9",
    "SHARED_PUBLISHER_SESSION_TTL_SECS: 60",
    "SHARE_PUBLISHER_SESSION: true",
    "host: a",
    "properties:",
  ]);
});

pageTest("diagnostics stand beside their fields in every section", async (page) => {
  await paste(
    page,
    `host: a\nproperties: {client_channel: '{"connectRetries": -7}'}\ntcp: {port: 7, pooling: true, maxConnections: 0}`,
  );
  assert.match(await notesOf(field(page, "Value of client_channel")), /connectRetries/);
  assert.match(await notesOf(field(page, "max_connections")), /^Error/);
  await press(page, "tcp.max_connections");
  await page.keyboard.press("End");
  await page.keyboard.press("Backspace");
  await page.keyboard.type("4");
  await press(page, "Remove client_channel");
  await says(page, "#verdict", /^Valid$/);
  await says(page, "#file", /maxConnections: 4/);
});

pageTest(
  "pasted rows join the table, and text that cannot be read changes nothing",
  async (page) => {
    await paste(page, `${shared}CLIENT_NAME=old`);
    await paste(page, "client_name = new", "Add to the form");
    await press(page, "Add custom property");
    await page.evaluate(() => navigator.clipboard.writeText("PUB_ACK_WINDOW_SIZE\t9\r\nACK_TIMEOUT_MS\t500\r\n"));
    await page.keyboard.press("ControlOrMeta+V");
    await page.getByText("Read 2 settings").waitFor();
    await paste(page, "host=b\nnonsense");
    await says(page, "#notice", /Nothing was read\. Line 2/);
    await says(
      page,
      "#file",
      /a\.example.*true\n {2}client_name: new\n {2}PUB_ACK_WINDOW_SIZE: 9\n {2}ACK_TIMEOUT_MS: 500\n$/s,
    );
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);

pageTest("the timeline follows the publishing interval and the token's lifetime", async (page) => {
  await paste(page, shared);
  await says(page, "#charts", /6 Sends use 1 connection\. It stays open on the broker for 5 min.*no OAuth/s);
  await field(page, "Publish every: unit").selectOption("s");
  await field(page, "Publish every").fill("300");
  await says(page, "#charts", /use 1 connection/);
  await field(page, "Publish every").fill("302");
  await says(page, "#charts", /use 6 connections\. Each expires after 5 min/);
  await field(page, "Publish every").fill("0.99");
  await says(page, "#charts", /Give times/);
  await field(page, "Publish every").fill("1");

  await paste(
    page,
    "host=amqps://a\nAUTHENTICATION_SCHEME=oauth2\nOAUTH2_CLIENT_ID=i\nOAUTH2_CLIENT_SECRET=s\nOAUTH2_TOKEN_PROVIDER_URL=https://t.example",
  );
  await field(page, "A token lives").fill("10");
  await says(
    page,
    "#charts",
    /6 connections\. Each Send opens and closes its own.*Refreshed at 7 min, 14 min, 21 min/s,
  );
  await paste(
    page,
    "host=amqps://a\nAUTHENTICATION_SCHEME=oauth2\noauth.client_id=i\noauth.client_secret=s\noauth.token_url=https://t.example",
  );
  await says(page, "#charts", /Fetched again at 5 min, 10 min/);
  await paste(page, "host=https://a\nAUTHENTICATION_SCHEME=oauth2\nOAUTH2_ACCESS_TOKEN=t");
  await says(page, "#charts", /REST has no publisher session.*Never refreshed/s);
});

pageTest("it says whether two configurations share a connection, and why not", async (page) => {
  await paste(page, shared);
  await press(page, "Compare with a copy");
  await paste(
    page,
    "host: AMQPS://A.example:5671\nusername: app\npassword: hunter2\nproperties: {share_publisher_session: TRUE}",
  );
  await says(page, "#comparison", /^Yes/);
  await paste(page, "password=other\nCLIENT_NAME=b", "Add to the form");
  await says(page, "#comparison", /^No.*\npassword differs\.\nproperties\.CLIENT_NAME is set only in B\.$/s);
  await press(page, "Configuration A");
  assert.equal(await field(page, "Password").inputValue(), "hunter2");
  await press(page, "Remove SHARE_PUBLISHER_SESSION");
  await says(page, "#comparison", /A does not set SHARE_PUBLISHER_SESSION to true/);
  await field(page, "Host").fill("ws://a");
  await says(page, "#comparison", /Configuration A has errors/);
});

pageTest("the verdict stays in sight while a long form scrolls", async (page) => {
  await press(page, "Load an example");
  await page.getByText("TCP connection", { exact: true }).click();
  await field(page, "dns_lookup").focus();
  assert.ok((await page.evaluate(() => scrollY)) > 900);
  assert.ok((await page.locator("#verdict").boundingBox()).y > 0);
});

pageTest("markup typed into any field stays text", async (page) => {
  const markup = `"'></pre><img src=x onerror=alert(1)><b id=injected>`;
  const quoted = JSON.stringify("<b>bold</b>");
  await paste(
    page,
    `host: a\nvpn: ${quoted}\n${quoted}: 1\nproperties: {${quoted}: 1}\ncontainer_properties: {${quoted}: 1}`,
  );
  await press(page, "Compare with a copy");
  await field(page, "Client Username").fill(markup);
  await says(page, "#result", /<b>bold<\/b>/);
  await says(page, "#file", /<img src=x/);
  assert.equal(await page.locator("img, b").count(), 0);

  await page.locator("details").evaluateAll((all) => all.map((details) => details.setAttribute("open", "")));
  const inputs = await page.locator("main :is(input[type=text], textarea)").all();
  assert.ok(inputs.length > 30);
  for (const input of inputs) {
    await input.fill(markup);
    assert.equal(await page.locator("img, b").count(), 0);
  }
});

pageTest("nothing typed is stored, offered for autofill or shown as a secret", async (page) => {
  const address = page.url();
  await paste(page, `${shared}SSL_KEY_STORE_PASSWORD=hunter2`);
  assert.doesNotMatch(await page.content(), /hunter2/);
  assert.equal(await page.locator("#paste").inputValue(), "");
  const masking = (label) => field(page, label).evaluate((e) => getComputedStyle(e).webkitTextSecurity);
  const labels = ["Password", "Value of SSL_KEY_STORE_PASSWORD", "Host"];
  assert.deepEqual(await Promise.all(labels.map(masking)), ["disc", "disc", "none"]);
  await field(page, "Show secrets").check();
  assert.equal(await masking("Password"), "none");

  const remembered =
    "form, [type=password], :is(input, textarea):not([autocomplete=off]), :is([type=text], textarea):not([spellcheck=false])";
  assert.equal(await page.locator(remembered).count(), 0);
  assert.deepEqual(await page.context().storageState({ indexedDB: true }), { cookies: [], origins: [] });
  assert.deepEqual(await page.evaluate(() => [sessionStorage.length, history.state, location.href]), [
    0,
    null,
    address,
  ]);
});

test("once the page has loaded, the browser refuses requests even to its own server", async (t) => {
  const page = await site.open();
  t.after(() => page.close());
  assert.equal(
    await page.evaluate(() =>
      fetch(location.href).then(
        () => "fetched",
        () => "refused",
      ),
    ),
    "refused",
  );
});

pageTest("the keyboard alone fills the form, completes a key and a value, and applies a fix", async (page) => {
  const tabTo = async (target) => {
    for (let i = 0; i < 40; i++) {
      if (await target.evaluate((e) => e === document.activeElement)) return;
      await page.keyboard.press("Tab");
    }
    assert.fail(`Tab never reached ${target}`);
  };
  const keys = async (...names) => {
    for (const name of names) await page.keyboard.press(name);
  };
  await tabTo(field(page, "Host"));
  await page.keyboard.type("tcp://a:55555");
  await keys("Tab", "Enter");
  assert.equal(await page.locator(":focus").inputValue(), "tcp://a:5672");

  await tabTo(page.getByRole("button", { name: "Add custom property" }));
  await keys("Enter");
  await page.keyboard.type("share pub");
  await says(page, "[role=listbox]:visible", /^SHARE_PUBLISHER_SESSION\nLets Direct/);
  await keys("Escape");
  assert.equal(await page.getByRole("option", { name: /^SHARE/ }).count(), 0);
  await keys("ArrowDown", "ArrowDown", "ArrowUp", "Tab", "ArrowDown", "Enter");
  await says(page, ".row", /share one connection\. Default: false/);

  await tabTo(page.locator("#download"));
  const [download] = await Promise.all([page.waitForEvent("download"), keys("Enter")]);
  assert.equal(
    readFileSync(await download.path(), "utf8"),
    "host: tcp://a:5672\nproperties:\n  SHARE_PUBLISHER_SESSION: true\n",
  );
});

pageTest(
  "it fits a phone, keeps the verdict in sight, and follows the colour scheme",
  async (page) => {
    const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    await press(page, "Load an example");
    assert.equal(await overflow(), 0);
    for (let i = 0; i < 3; i++) await press(page, /^Fix/);
    assert.equal(await overflow(), 0);
    const { y, height } = await page.getByRole("link", { name: "Valid" }).boundingBox();
    assert.equal(Math.round(y + height), 640);

    const shades = () =>
      page.evaluate(() => {
        const { color, backgroundColor } = getComputedStyle(document.documentElement);
        return [color, backgroundColor].map((rgb) => (Number(rgb.match(/\d+/)) > 128 ? "light" : "dark"));
      });
    assert.deepEqual(await shades(), ["dark", "light"]);
    await page.emulateMedia({ colorScheme: "dark" });
    assert.deepEqual(await shades(), ["light", "dark"]);
  },
  { viewport: { width: 320, height: 640 } },
);
