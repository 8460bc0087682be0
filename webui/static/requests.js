// Talking to the server. Whatever fails is said beside the control that asked for it.
const PATIENCE_MILLISECONDS = 30000;

export const api = document.body.dataset.api;
export const words = JSON.parse(document.body.dataset.words);
export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Calls `handle` with the nearest match of `selector`, also for elements that are added later. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

/** The answer's headers and whole body. A refusal throws, with the server's `answer`. */
export async function send(address, { method, json, body, patient } = {}) {
  const headers = { Accept: "application/json", ...(json && { "Content-Type": "application/json" }) };
  if (json) body = JSON.stringify(json);
  const files = body instanceof FormData ? [...body.values()] : [];
  if (files.reduce((sum, file) => sum + (file.size ?? 0), 0) > words.largestUpload) throw new Error(words.tooLarge);
  const signal = patient || files.length ? null : AbortSignal.timeout(PATIENCE_MILLISECONDS);
  let response, content;
  try {
    response = await fetch(new URL(address, location.origin), { method: method ?? (body ? "POST" : "GET"), headers, body, signal });
    content = await response.blob();
  } catch {
    throw new Error(words.offline);
  }
  if (response.ok) return { headers: response.headers, content };
  const answer = await content.text().then(JSON.parse).catch(() => ({})); // a proxy's page is no JSON
  throw Object.assign(new Error(answer.error ?? words.offline), { answer });
}

export const ask = async (address, options) => JSON.parse(await (await send(address, options)).content.text());

export async function fetchPage(address, options) {
  return new DOMParser().parseFromString(await (await send(address, options)).content.text(), "text/html");
}

/** Renews the elements with these ids, and leaves the rest of the page and the player alone. */
export async function refresh(...ids) {
  const page = await fetchPage(location.pathname + location.search, { patient: true });
  for (const id of ids) $(`#${id}`)?.replaceChildren(...(page.getElementById(id)?.childNodes ?? []));
  document.dispatchEvent(new Event("refreshed"));
}

/** Shows a problem at the end of `place`, or with no message takes it away. */
export function complain(place, message) {
  $(":scope > .problem", place)?.remove();
  if (!message) return;
  const note = Object.assign(document.createElement("p"), { className: "problem", textContent: message });
  note.setAttribute("role", "alert");
  place.append(note);
}

export function warn(form, warnings) {
  $(".warnings", form)?.replaceChildren(...warnings.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
}

/** Runs `work` for a control, once at a time, and shows its failure in the control's form or row. */
export async function attempt(control, work) {
  const place = control.closest("form, [data-reports]") ?? control.parentElement;
  if (control.ariaBusy === "true") return;
  complain(place);
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    complain(place, error.message);
  } finally {
    control.ariaBusy = null;
  }
}

export async function download(address, options) {
  const { headers, content } = await send(address, { ...options, patient: true });
  const disposition = headers.get("Content-Disposition");
  const encoded = disposition.match(/filename\*=UTF-8''(.+)/);
  const name = encoded ? decodeURIComponent(encoded[1]) : disposition.match(/filename="?([^";]+)/)[1];
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), PATIENCE_MILLISECONDS);
}
