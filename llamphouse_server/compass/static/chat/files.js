// Files on their way to the server, and from it.

import { h } from "../shell/dom.js";

export const base64Of = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`${file.name} cannot be read`));
    reader.readAsDataURL(file);
  });

// A hidden input, for a button to click.
export function filePicker(label, take, accept) {
  const onchange = ({ target }) => (take([...target.files]), (target.value = ""));
  return h("input", { type: "file", multiple: true, hidden: true, accept, "aria-label": label, onchange });
}

export function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
