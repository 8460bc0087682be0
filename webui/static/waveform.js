// The sound around the playing position, with a time scale. A tap plays, and a drag selects.
import { clock, listeners, play, source, sourceOf } from "./player.js";
import { $, $$, api, ask } from "./requests.js";
import { select, selected } from "./selection.js";

const PIXELS_A_SECOND = 24;
const PIXELS_A_LABEL = 64;
const DRAG_PIXELS = 6;
const waveform = $("#waveform");
const { recording, duration } = $("#recording").dataset;
let shown = { start: 0, end: -1 }; // and its track
let drag;

const percent = (seconds) => `${(100 * seconds) / (shown.end - shown.start)}%`;

function shape(name, attributes, text = "") {
  const element = document.createElementNS(waveform.namespaceURI, name);
  for (const each of Object.entries(attributes)) element.setAttribute(...each);
  element.textContent = text;
  return element;
}

const band = ({ start, end }) => shape("rect", { x: percent(start - shown.start), width: percent(end - start), height: "100%" });

function drawBands() {
  const hits = $$("#hits .tick").map(({ dataset }) => ({ start: Number(dataset.play), end: Number(dataset.end), track: Number(dataset.track) }));
  $(".spans", waveform).replaceChildren(...hits.filter((hit) => hit.track === shown.track && hit.end > shown.start && hit.start < shown.end).map(band));
  $(".selected", waveform).replaceChildren(...(selected?.track === shown.track ? [band(selected)] : []));
}

function drawScale() {
  const least = ((shown.end - shown.start) * PIXELS_A_LABEL) / waveform.clientWidth;
  const step = [1, 2, 5, 10].find((seconds) => seconds >= least) ?? 30;
  const marks = [];
  for (let time = Math.ceil(shown.start / step) * step; time < shown.end - least / 2; time += step) {
    const x = percent(time - shown.start);
    marks.push(shape("rect", { x, width: 1, height: "100%" }), shape("text", { x, dx: 4, y: "100%", dy: -3 }, clock(time)));
  }
  $(".scale", waveform).replaceChildren(...marks);
}

async function show(time, track) {
  const span = Math.max(waveform.clientWidth / PIXELS_A_SECOND, 15);
  const start = Math.max(0, Math.min(time - span / 6, duration - span));
  const mine = (shown = { start, end: Math.min(start + span, duration), track });
  drawScale();
  drawBands();
  $("path", waveform).removeAttribute("d");
  // If this fails, so does playing, which says why.
  const { peaks = [] } = await ask(`${api}/recordings/${recording}/waveform?${new URLSearchParams(mine)}`).catch(() => ({}));
  if (mine === shown) $("path", waveform).setAttribute("d", peaks.map((peak, x) => `M${x} ${-peak - 0.02}h1V${peak + 0.02}h-1z`).join(""));
}

const inView = (time, track) => track === shown.track && time >= shown.start && (time <= shown.end || shown.end >= duration);

listeners.push((time) => {
  if (source.recording !== recording) return;
  if (!drag && !inView(time, source.track)) show(time, source.track);
  $(".cursor", waveform).setAttribute("x", percent(time - shown.start));
});
document.addEventListener("selected", () => {
  if (selected && !drag && !inView(selected.start, selected.track)) {
    show(selected.start, selected.track);
    $(".cursor", waveform).setAttribute("x", -99);
  } else drawBands();
});

function timeAt({ clientX }) {
  const box = waveform.getBoundingClientRect();
  return shown.start + Math.max(0, Math.min((clientX - box.left) / box.width, 1)) * (shown.end - shown.start);
}

waveform.addEventListener("pointerdown", (event) => {
  waveform.setPointerCapture(event.pointerId);
  drag = { x: event.clientX, time: timeAt(event), moved: false };
  getSelection().removeAllRanges();
});
waveform.addEventListener("pointermove", (event) => {
  if (!drag || !(drag.moved ||= Math.abs(event.clientX - drag.x) > DRAG_PIXELS)) return;
  const times = [drag.time, timeAt(event)];
  select({ start: Math.min(...times), end: Math.max(...times), track: shown.track });
});
waveform.addEventListener("pointerup", () => {
  if (drag && !drag.moved) play({ ...sourceOf(waveform), track: shown.track }, drag.time);
});
waveform.addEventListener("lostpointercapture", () => (drag = null));
