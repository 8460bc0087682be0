// Clicks and keys on every page.
import { api, listeners, play, toggle } from "./player.js";

const LEAD_SECONDS = 0.2;

async function judge(button) {
  const hit = button.closest(".hit");
  const undo = button.getAttribute("aria-pressed") === "true";
  const response = await fetch(`${api}/judgements`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({
      query: document.querySelector("#results").dataset.query,
      recording_id: Number(hit.closest("[data-recording]").dataset.recording),
      start: Number(hit.dataset.start),
      relevant: undo ? null : button.dataset.relevant === "true",
    }),
  });
  const answer = await response.json();
  if (!response.ok) return alert(answer.error);
  for (const each of hit.querySelectorAll("[data-relevant]")) {
    each.setAttribute("aria-pressed", each === button && !undo);
  }
  document.querySelector("#judged").hidden = answer.average_precision === null;
  document.querySelector("#precision").textContent = answer.average_precision?.toFixed(3);
}

document.addEventListener("click", (event) => {
  const [verdict, spot, line] = ["[data-relevant]", "[data-play]", ".timeline"].map((s) => event.target.closest(s));
  if (verdict) return judge(verdict);
  if (!(spot || line) || (spot?.matches(".words") && !getSelection().isCollapsed)) return;
  const box = line?.getBoundingClientRect();
  const time = spot ? spot.dataset.play - LEAD_SECONDS : ((event.clientX - box.left) / box.width) * line.dataset.duration;
  play(event.target.closest("[data-recording]").dataset.recording, time, event.target.closest("[data-name]").dataset.name);
});

function step(by) {
  const buttons = [...document.querySelectorAll("#likely .hit > .play, #weak[open] .hit > .play")];
  const here = buttons.findIndex((button) => button.parentElement.contains(document.activeElement));
  if (buttons[here + by]) buttons[here + by].focus();
  else document.querySelector(by > 0 ? "a[rel=next]" : "a[rel=prev]")?.click();
}

const mark = (verdict) => document.activeElement.closest(".hit")?.querySelector(`[data-relevant=${verdict}]`).click();
const KEYS = {
  "/": () => document.querySelector("[name=q]").select(),
  j: () => step(1),
  k: () => step(-1),
  r: () => mark(true),
  x: () => mark(false),
  p: toggle,
};

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing) event.target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
  if (!KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});

listeners.push((recording, time) => {
  for (const line of document.querySelectorAll(".timeline")) {
    const x = line.dataset.recording === recording ? `${(99 * time) / line.dataset.duration}%` : -9;
    line.querySelector(".cursor").setAttribute("x", x);
  }
});

if (document.querySelector(".voice")) import("./voice.js");
if (document.querySelector("#recording")) import("./recording.js");
