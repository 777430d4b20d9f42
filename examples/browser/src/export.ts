import { byId, el, fill } from "./dom.ts";
import type { ConnectionFile } from "./write-file.ts";

const fileName = "connection.yaml";

/** Wires up the export card. The function returned shows a file, or the reason that there is none. */
export function exportCard(): (file: ConnectionFile | string) => void {
  const [preview, note] = [byId("file"), byId("export-note")];
  const [copy, download] = [byId<HTMLButtonElement>("copy"), byId<HTMLButtonElement>("download")];
  copy.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(preview.textContent);
      copy.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(preview);
      note.textContent = "The browser refused the clipboard. The file is selected: copy it with the keyboard.";
    }
  });
  download.addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob([preview.textContent], { type: "application/yaml" }));
    el("a", { href, download: fileName }).click();
    URL.revokeObjectURL(href);
  });
  return (file) => {
    const missing = typeof file === "string";
    copy.textContent = "Copy";
    preview.hidden = copy.disabled = download.disabled = missing;
    preview.textContent = missing ? "" : file.text;
    if (missing) return void fill(note, file);
    const variables = file.variables.flatMap((name, i) => [i === 0 ? "Set " : ", ", el("code", {}, name)]);
    fill(
      note,
      ...variables,
      variables.length > 0 && " in the environment where the file is used. ",
      "Check it with ",
      el("code", {}, `solconnect validate ${fileName}`),
      ".",
    );
  };
}
