// How many of each saved list's mentions are new. That may take searches, so no page waits for it.
import { $$, api, ask, attempt } from "./requests.js";

async function count() {
  for (const link of $$("[data-new]")) {
    const query = new URLSearchParams({ list: link.dataset.list, reader: link.dataset.reader, new: 1, limit: 0 });
    await attempt(link, async () => {
      const { total } = await ask(`${api}/mentions?${query}`, { patient: true });
      [link.textContent, link.hidden] = [link.dataset.new.replace("#", total.toLocaleString()), !total];
    });
  }
}

document.addEventListener("refreshed", count);
count();
