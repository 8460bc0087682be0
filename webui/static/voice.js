// The microphone, or a file in its place, for spoken queries and catalogue entries.
import { api } from "./player.js";

const LONGEST_MILLISECONDS = 25000;
const microphone = Boolean(navigator.mediaDevices?.getUserMedia && window.MediaRecorder);
let heard = {};

async function send(panel, audio) {
  const status = panel.querySelector("[role=status]");
  const body = new FormData();
  body.set("audio", audio);
  body.set("heard", JSON.stringify(heard));
  for (const input of panel.querySelectorAll("[data-part]")) body.set(input.dataset.part, input.value);
  status.textContent = "…";
  const response = await fetch(`${api}/${panel.dataset.route}`, { method: "POST", body });
  const answer = await response.json();
  status.textContent = answer.error ?? "";
  if (answer.query) {
    const search = document.querySelector("[role=search]");
    search.q.value = answer.query;
    search.submit();
  } else if (answer.entry) fill(answer);
}

function fill(answer) {
  const form = document.querySelector("#catalogue");
  if (answer.command === "save") return form.requestSubmit();
  heard = answer.command === "cancel" ? {} : answer.heard;
  if (answer.command === "cancel") form.reset();
  for (const input of form.querySelectorAll("[name]")) {
    const value = answer.command ? undefined : answer.entry[input.name];
    if (value !== undefined) input.value = value;
    input.classList.toggle("unsaved", input.value !== input.defaultValue);
  }
}

async function record(panel, button) {
  // The browser's cleaning is made for calls, and distorts what the recognizer listens for.
  const audio = { noiseSuppression: false, echoCancellation: false, autoGainControl: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio });
  const recorder = new MediaRecorder(stream);
  const timer = setTimeout(() => recorder.stop(), LONGEST_MILLISECONDS);
  recorder.ondataavailable = (event) => {
    clearTimeout(timer);
    stream.getTracks().forEach((track) => track.stop());
    button.setAttribute("aria-pressed", "false");
    panel.recorder = null;
    send(panel, event.data);
  };
  (panel.recorder = recorder).start();
  button.setAttribute("aria-pressed", "true");
}

for (const panel of document.querySelectorAll(".voice")) {
  const [button, file] = ["button", "[type=file]"].map((selector) => panel.querySelector(selector));
  button.hidden = !microphone;
  panel.querySelector(".notice").hidden = microphone;
  button.addEventListener("click", () => {
    if (panel.recorder) panel.recorder.stop();
    else record(panel, button).catch((error) => (panel.querySelector("[role=status]").textContent = error.message));
  });
  file.addEventListener("change", () => send(panel, file.files[0]).then(() => (file.value = "")));
}

// What the user types overrules what was heard.
document.querySelector("#catalogue")?.addEventListener("change", ({ target }) => {
  heard[target.name] = { [target.value]: 0 };
});
