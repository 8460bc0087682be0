// Plays any recording from any moment, as a chain of clips that the server cuts.
import { $, api, complain, on, send, words } from "./requests.js";

const CLIP_SECONDS = 30;
const PREFETCH_SECONDS = 15; // before a clip's end
export const LEAD_SECONDS = 0.2;

const dock = $("#player");
const audio = $("audio", dock);
let offset = 0;
let until = Infinity;
let upcoming = {}; // the next clip's address, and its copy in memory

/** What is played: {recording, track, name, duration}. */
export let source;
/** Each is called with the time, and whether the user has just jumped there. */
export const listeners = [];
export const position = () => offset + audio.currentTime;

export function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const two = (number) => String(number).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(rest)}` : `${minutes}:${two(rest)}`;
}

/** Each part of a source comes from the nearest element that states it. */
export function sourceOf(element) {
  const stated = (name) => element.closest(`[data-${name}]`)?.dataset[name];
  return { recording: stated("recording"), track: Number(stated("track") ?? 0), name: stated("name"), duration: Number(stated("duration") ?? Infinity) };
}

function clip(start) {
  const end = Math.min(start + CLIP_SECONDS, until).toFixed(2);
  return `${api}/recordings/${source.recording}/clip?start=${start.toFixed(2)}&end=${end}&track=${source.track}`;
}

function tell(jumped) {
  $("#position").textContent = clock(position());
  for (const listener of listeners) listener(position(), jumped);
}

function load() {
  audio.src = (upcoming.address === clip(offset) && upcoming.copy) || clip(offset);
  audio.play().catch(() => {}); // a newer click came first, or the error event will say why
}

/** Makes ready to play, without a sound. */
export function cue(next, time, end = Infinity) {
  audio.removeAttribute("src");
  audio.load();
  [source, offset, until] = [next, Math.max(0, Math.min(time, next.duration - 0.1)), end];
  $("#playing").textContent = source.name;
  dock.hidden = false;
  complain(dock);
  tell(true);
}

export function play(next, time, end) {
  cue(next, time, end);
  load();
}

export function toggle() {
  if (!audio.paused) audio.pause();
  else if (audio.readyState >= audio.HAVE_FUTURE_DATA && !audio.ended && !audio.error) audio.play();
  else if (source) play(source, position() < source.duration - 0.2 ? position() : 0);
}

const hasMore = () => audio.duration > CLIP_SECONDS - 0.05 && offset + CLIP_SECONDS < Math.min(until, source.duration) - 0.05;

async function prefetch(address) {
  if (upcoming.address === address) return;
  URL.revokeObjectURL(upcoming.copy);
  const mine = (upcoming = { address });
  const answer = await send(address).catch(() => null); // the join asks again, and reports
  if (answer && mine === upcoming) mine.copy = URL.createObjectURL(answer.content);
}

audio.addEventListener("timeupdate", () => {
  tell(false);
  if (hasMore() && audio.currentTime > CLIP_SECONDS - PREFETCH_SECONDS) prefetch(clip(offset + CLIP_SECONDS));
});
audio.addEventListener("ended", () => {
  if (!hasMore()) return;
  offset += CLIP_SECONDS;
  load();
});
audio.addEventListener("error", async () => {
  audio.pause();
  const failed = audio.error;
  const reason = await send(clip(offset)).then(() => words.unplayable, (error) => error.message);
  if (audio.error === failed) complain(dock, reason);
});
audio.addEventListener("stalled", () => !audio.paused && audio.readyState < audio.HAVE_FUTURE_DATA && complain(dock, words.offline));
audio.addEventListener("playing", () => complain(dock));
for (const type of ["play", "pause", "emptied", "error"]) {
  audio.addEventListener(type, () => $("#toggle").classList.toggle("playing", !audio.paused));
}

$("#toggle").addEventListener("click", toggle);
$("#back").addEventListener("click", () => play(source, position() - 5));
$("#speed").addEventListener("change", ({ target }) => (audio.playbackRate = audio.defaultPlaybackRate = Number(target.value)));

on("click", "[data-play], .timeline", (element, event) => {
  if (element.matches(".words") && !getSelection().isCollapsed) return; // the user is copying them
  const next = sourceOf(element);
  if (element.dataset.play) return play(next, element.dataset.play - LEAD_SECONDS);
  const box = element.getBoundingClientRect();
  play(next.recording === source?.recording ? source : next, ((event.clientX - box.left) / box.width) * next.duration);
});

listeners.push((time) => {
  for (const line of document.querySelectorAll(".timeline")) {
    const { recording, duration } = sourceOf(line);
    $(".cursor", line).setAttribute("x", recording === source.recording ? `${(100 * time) / duration}%` : -99);
  }
});
