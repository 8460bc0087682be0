// Correcting words and speakers in the transcript, and the same mishearing elsewhere.
import { LEAD_SECONDS, play, sourceOf } from "./player.js";
import { $, $$, api, ask, attempt, complain, on, refresh, words } from "./requests.js";
import { selected, textOf } from "./selection.js";
import { lineAt, tokensOf } from "./transcript.js";

const [editor, outcome] = [$("#editor"), $("#outcome")];
const { recording } = $("#recording").dataset;
const corrections = (id = recording) => `${api}/recordings/${id}/corrections`;
const renew = () => refresh("transcript", "corrections", "hits");
let stretch; // that is being corrected, or was last
let made = []; // the corrections that were last saved

const changed = () => $$("[name]", editor).filter((input) => input.value !== input.defaultValue);
export const hasUnsavedCorrection = () => !editor.hidden && changed().length > 0;

function place() {
  const line = lineAt(stretch.start + 0.02, stretch.track);
  if (line) line.after(editor, outcome);
  else $("#transcript").append(editor, outcome);
}

function open(tokens) {
  if (hasUnsavedCorrection()) complain(editor, words.unsaved);
  else {
    const { line } = tokens[0];
    stretch = { start: tokens[0].start, end: tokens.at(-1).end, track: sourceOf(line).track };
    editor.text.defaultValue = textOf(tokens);
    editor.speaker.defaultValue = line.dataset.speaker ?? "";
    editor.reset();
    complain(editor);
    [editor.hidden, outcome.hidden] = [false, true];
    place();
  }
  editor.text.focus();
}

async function save() {
  made = [];
  for (const input of changed().reverse()) { // the speaker first, in case all the words go
    try {
      made.push(await ask(corrections(), { json: { ...stretch, [input.name]: input.value, was: input.defaultValue } }));
      input.defaultValue = input.value;
    } catch (error) {
      if (error.answer?.current === undefined) throw error;
      const { value } = input;
      [input.defaultValue, input.value] = [error.answer.current, value];
      await renew();
      throw new Error(`${error.message} ${words.saveAgain}`);
    }
  }
  await renew();
  [editor.hidden, outcome.hidden] = [true, !made.length];
  $("#elsewhere").hidden = true;
  if (made.at(-1)?.field === "text") await attempt(outcome, () => offerElsewhere(made.at(-1)));
}

async function offerElsewhere(correction) {
  const { places, more } = await ask(`${corrections()}/${correction.id}/elsewhere`);
  $("#elsewhere ul").replaceChildren(...places.map(suggestion));
  $("#elsewhere").hidden = !places.length;
  $("#elsewhere .more").hidden = !more;
}

function suggestion(place) {
  const row = $("#suggestion").content.firstElementChild.cloneNode(true);
  for (const part of $$("[data-part]", row)) part.textContent = place[part.dataset.part];
  const elsewhere = { recording: String(place.recording_id), track: place.track, name: place.recording, duration: Infinity };
  $(".play", row).addEventListener("click", () => play(elsewhere, place.start - 1.5, place.end + 1));
  $(".accept", row).addEventListener("click", ({ currentTarget }) => attempt(currentTarget, async () => {
    await ask(corrections(place.recording_id), { json: place });
    currentTarget.replaceWith("✓");
    if (elsewhere.recording === recording) await renew();
  }));
  return row;
}

on("click", ".line .edit", (button) => open(tokensOf(button.closest(".line"))));
on("click", "#correct", () => open(selected.tokens));
on("click", "#replay", () => play(sourceOf(lineAt(stretch.start, stretch.track)), stretch.start - LEAD_SECONDS, stretch.end + LEAD_SECONDS));
on("click", "#cancel", () => (editor.hidden = true));
on("click", "#dismiss", () => (outcome.hidden = true));
on("click", "#undo", (button) => attempt(button, async () => {
  for (; made.length; made.pop()) await ask(`${corrections()}/${made.at(-1).id}`, { method: "DELETE" });
  await renew();
  outcome.hidden = true;
}));
editor.addEventListener("keydown", (event) => {
  if (event.isComposing || event.keyCode === 229) return; // these keys belong to the input method
  if (event.key === "Escape") editor.hidden = true;
  if (event.key !== "Enter" || event.target !== editor.text) return;
  event.preventDefault();
  editor.requestSubmit();
});
editor.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(editor, save);
});
document.addEventListener("refreshed", () => stretch && place());
