// Keeps a recording's waveform and transcript in step with its audio.
import { api, listeners, play } from "./player.js";

const SPAN_SECONDS = 60;
const { recording, name, moment } = document.querySelector("#recording").dataset;
const duration = Number(document.querySelector(".timeline").dataset.duration);
const waveform = document.querySelector("#waveform");
const transcript = document.querySelector("#transcript");
const lines = [...transcript.querySelectorAll("button")];
let start = 0, end = -1, current;

const percent = (seconds) => `${(100 * seconds) / (end - start)}%`;

async function draw(time) {
  start = Math.max(0, Math.min(time - 5, duration - SPAN_SECONDS));
  end = Math.min(start + SPAN_SECONDS, duration);
  for (const span of waveform.querySelectorAll(".span")) {
    span.setAttribute("x", percent(span.dataset.start - start));
    span.setAttribute("width", percent(span.dataset.end - span.dataset.start));
  }
  const shape = await (await fetch(`${api}/recordings/${recording}/waveform?start=${start}&end=${end}`)).json();
  if (shape.start !== start) return;
  const bars = shape.peaks.map((peak, x) => `M${x} ${-peak - 0.01}h1V${peak + 0.01}h-1z`);
  waveform.querySelector("path").setAttribute("d", bars.join(""));
}

function follow(time) {
  if (waveform) {
    if (time < start || (time > end && end < duration)) draw(time);
    waveform.querySelector(".cursor").setAttribute("x", percent(time - start));
  }
  const line = lines.find((each) => each.dataset.end > time);
  if (line && line !== current) {
    current?.removeAttribute("aria-current");
    current = line;
    line.setAttribute("aria-current", "true");
    transcript.scrollTop = line.offsetTop - transcript.clientHeight / 3;
  }
}

function timeAt(event) {
  const box = waveform.getBoundingClientRect();
  return start + ((event.clientX - box.left) / box.width) * (end - start);
}

// A click plays. A drag also marks a stretch, to be found elsewhere.
let pressed;
waveform?.addEventListener("pointerdown", (event) => (pressed = timeAt(event)));
waveform?.addEventListener("click", (event) => {
  const [from, to] = [pressed, timeAt(event)].sort((a, b) => a - b);
  if (to - from > 0.2) {
    const form = document.querySelector("#like");
    [form.start.value, form.end.value] = [from.toFixed(2), to.toFixed(2)];
  }
  play(recording, from, name);
});
listeners.push((_, time) => follow(time));
follow(Number(moment));
if (location.hash === "#play") document.querySelector(".play").click();
