// A recording's page: stepping through its hits, and keeping the reader's place and work.
import { unsavedFields } from "./catalogue.js";
import { hasUnsavedCorrection } from "./corrections.js";
import { keys } from "./page.js";
import { LEAD_SECONDS, cue, listeners, play, position, source, sourceOf } from "./player.js";
import { $, $$, attempt, download, on } from "./requests.js";
import { bookmark } from "./transcript.js";
import "./waveform.js";

const page = $("#recording");
let ready = false;
const ticks = () => $$("#hits .tick");

/** How many hits have begun. Of two that begin together on different tracks, the played one counts. */
function passed() {
  const begun = ticks().filter((tick) => tick.dataset.play - LEAD_SECONDS <= position() + 0.02);
  const own = begun.findLastIndex((tick) => tick.dataset.play === begun.at(-1).dataset.play && sourceOf(tick).track === source.track);
  return own < 0 ? begun.length : own + 1;
}

function step(by) {
  const tick = ticks()[passed() - 1 + by];
  if (tick) play(sourceOf(tick), tick.dataset.play - LEAD_SECONDS);
}

function showPlace() {
  if (!$("#hit-number")) return;
  const [number, count] = [passed(), ticks().length];
  $("#hit-number").textContent = `${number} / ${count}`;
  [$("#previous-hit").disabled, $("#next-hit").disabled] = [number < 2, number === count];
}

on("click", "#previous-hit", () => step(-1));
on("click", "#next-hit", () => step(1));
Object.assign(keys, { j: () => step(1), k: () => step(-1) });
document.addEventListener("refreshed", showPlace);
listeners.push((time, jumped) => {
  if (source.recording !== page.dataset.recording) return;
  showPlace();
  if (jumped && ready) bookmark(time + LEAD_SECONDS, source.track);
});

on("submit", "#downloads", (form, event) => {
  event.preventDefault();
  const { kind, characters } = Object.fromEntries(new FormData(form));
  attempt(form, () => download(`${form.dataset.address}.${kind}?download&characters=${characters}`));
});

addEventListener("beforeunload", (event) => (unsavedFields().length || hasUnsavedCorrection()) && event.preventDefault());

if (matchMedia("(min-width: 60rem)").matches) $("#catalogue").closest("details").open = true;
cue({ ...sourceOf(page), track: Number(page.dataset.firstTrack) }, page.dataset.moment - LEAD_SECONDS);
ready = true;
