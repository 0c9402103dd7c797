// The download buttons of the exports.

import { download, failure } from "report/dom.js";
import { unpack } from "report/packs.js";

export function methods(section) {
  for (const button of section.querySelectorAll("[data-pack]")) {
    const save = async () => download(button.dataset.file, await (await unpack(button.dataset.pack)).blob());
    button.onclick = () => save().catch((error) => button.parentElement.after(failure(error)));
  }
}
