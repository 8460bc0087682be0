// The microphone, or a file in its place, for spoken queries and catalogue entries.
import { $, $$, api, ask, attempt, complain, words } from "./requests.js";

const LONGEST_MILLISECONDS = 25000;
// The browser's cleaning is made for calls, and distorts what the recognizer listens for.
const RAW = { noiseSuppression: false, echoCancellation: false, autoGainControl: false };

/** `button` starts and stops recording. `use` gets the speech, with the panel's fields, as a form. */
export function listen(button, panel, use) {
  const [file, status] = [$("[type=file]", panel), $("[role=status]", panel)];
  let recorder, starting;

  async function submit(audio) {
    const body = new FormData();
    body.set("audio", audio);
    for (const input of $$("[data-part]", panel)) body.set(input.dataset.part, input.value);
    status.textContent = words.recognising;
    await attempt(panel, () => use(body));
    status.textContent = file.value = "";
  }

  async function record() {
    const stream = await navigator.mediaDevices.getUserMedia({ audio: RAW });
    const timer = setTimeout(() => recorder.stop(), LONGEST_MILLISECONDS);
    recorder = new MediaRecorder(stream);
    recorder.ondataavailable = ({ data }) => submit(data);
    recorder.onstop = () => {
      clearTimeout(timer);
      for (const track of stream.getTracks()) track.stop();
      [recorder, button.ariaPressed] = [null, "false"];
    };
    recorder.start();
    [button.ariaPressed, status.textContent] = ["true", words.listening];
  }

  function abandon() {
    if (!recorder) return;
    recorder.ondataavailable = null;
    recorder.stop();
    status.textContent = "";
  }

  button.addEventListener("click", async (event) => {
    if (starting || event.detail > 1) return; // a double click is one press
    panel.hidden = false;
    complain(panel);
    if (recorder) return recorder.stop();
    if (!navigator.mediaDevices?.getUserMedia || !window.MediaRecorder) return complain(panel, words.insecure);
    starting = true;
    await record().catch(() => complain(panel, words.noMicrophone));
    starting = false;
  });
  file.addEventListener("click", abandon);
  file.addEventListener("change", () => {
    abandon();
    if (file.files.length) submit(file.files[0]);
  });
  addEventListener("pagehide", abandon);
  document.addEventListener("keydown", (event) => event.key === "Escape" && abandon());
}

listen($("#speak"), $("#voice"), async (body) => {
  $("#search").q.value = (await ask(`${api}/voice`, { body })).query;
  $("#search").submit();
});
