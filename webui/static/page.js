// What every page has: forms that go to the API, downloads and keys. It loads the rest.
import { toggle } from "./player.js";
import { $, $$, attempt, download, on, refresh, send, warn } from "./requests.js";
import "./voice.js";

// <form data-method="DELETE" data-renew="id id"> is sent in place, and then those parts are renewed.
on("submit", "form[data-renew]", (form, event) => {
  event.preventDefault();
  const { method = "POST", renew, confirm: question } = form.dataset;
  if (question && !confirm(question)) return;
  attempt(form, async () => {
    const { content } = await send(form.getAttribute("action"), { method, body: new FormData(form), patient: true });
    const { warnings = [] } = JSON.parse(await content.text());
    form.reset();
    warn(form, warnings);
    await refresh(...renew.split(" "));
  });
});

on("click", "a[download]", (link, event) => {
  event.preventDefault();
  attempt(link, () => download(link.href));
});

export const keys = { "/": () => $("#search [name=q]").select(), p: toggle };

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing) event.target.blur();
  const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
});

// Back brings a page out of the browser's memory, with whatever was typed on it last.
addEventListener("pageshow", (event) => event.persisted && $("#search").reset());

// A chart that scrolls starts at its latest bars.
for (const chart of $$(".chart")) chart.scrollLeft = chart.scrollWidth;
