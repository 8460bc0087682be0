// Plays any recording from any moment, as a chain of clips that the server cuts.
const CLIP_SECONDS = 30;
const bar = document.querySelector("#player");
const audio = bar.querySelector("audio");
const label = bar.querySelector("#playing");
let recording, offset, upcoming;

export const api = document.body.dataset.api;
export const listeners = [];

export function clock(seconds) {
  const text = new Date(seconds * 1000).toISOString().slice(11, 19);
  return text.replace(/^(00:)?0?/, "");
}

function clip(start) {
  return `${api}/recordings/${recording}/clip?start=${start}&end=${start + CLIP_SECONDS}`;
}

export function play(id, start, name) {
  [recording, offset] = [id, Math.max(0, Math.round(start * 100) / 100)];
  if (name) label.textContent = name;
  bar.hidden = false;
  audio.src = clip(offset);
  audio.play().catch(() => {}); // a newer click, or a browser that wants one first
}

export function toggle() {
  if (audio.paused) audio.play();
  else audio.pause();
}

const hasMore = () => audio.duration > CLIP_SECONDS - 0.05;

audio.addEventListener("timeupdate", () => {
  const time = offset + audio.currentTime;
  bar.querySelector("#position").textContent = clock(time);
  listeners.forEach((listener) => listener(recording, time));
  const next = clip(offset + CLIP_SECONDS);
  if (hasMore() && audio.currentTime > CLIP_SECONDS - 5 && upcoming !== next) {
    upcoming = next;
    fetch(next).then((response) => response.blob()); // into the cache, so that there is no gap
  }
});
audio.addEventListener("ended", () => hasMore() && play(recording, offset + CLIP_SECONDS));
audio.addEventListener("error", async () => {
  const response = await fetch(audio.src);
  if (!response.ok) label.textContent = (await response.json()).error;
});
for (const event of ["play", "pause", "emptied"]) {
  audio.addEventListener(event, () => (bar.querySelector("#toggle").textContent = audio.paused ? "▶" : "❚❚"));
}
bar.querySelector("#toggle").addEventListener("click", toggle);
bar.querySelector("#back").addEventListener("click", () => play(recording, offset + audio.currentTime - 5));
