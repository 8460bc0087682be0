// A recording's catalogue entry, typed or spoken. Only the fields that were changed are saved.
import { $, $$, api, ask, attempt, refresh, words } from "./requests.js";
import { listen } from "./voice.js";

const form = $("#catalogue");
const { recording } = $("#recording").dataset;
const inputs = $$("[name]", form);
let heard = {};

export const unsavedFields = () => inputs.filter((input) => input.value !== input.defaultValue);

function showUnsaved() {
  for (const input of inputs) input.classList.toggle("unsaved", input.value !== input.defaultValue);
  $("#saved").hidden = true;
}

async function save() {
  const typed = inputs.map((input) => input.value);
  const part = (property) => Object.fromEntries(unsavedFields().map((input) => [input.name, input[property]]));
  const json = { ...part("value"), was: part("defaultValue") };
  const saved = await ask(`${api}/recordings/${recording}`, { method: "PATCH", json }).catch((error) => {
    const { field, current } = error.answer ?? {};
    if (field) form.elements[field].focus();
    if (!current) throw error;
    const theirs = Object.entries(current).map(([name, value]) => {
      setSaved(form.elements[name], value);
      return `${form.elements[name].labels[0].firstChild.data.trim()} “${value}”`;
    });
    throw new Error(`${words.changedMeanwhile} ${theirs.join(", ")} ${words.saveAgain}`);
  });
  inputs.forEach((input, place) => {
    const untouched = input.value === typed[place]; // the user may have typed on meanwhile
    setSaved(input, saved[input.name]);
    if (untouched) input.value = input.defaultValue;
  });
  heard = {};
  showUnsaved();
  $("#saved").hidden = false;
  await refresh("heading");
}

/** Notes what the archive holds, and keeps what the field shows. */
function setSaved(input, saved) {
  const { value } = input;
  input.defaultValue = saved;
  input.value = value;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(form, save);
});
form.addEventListener("input", ({ target }) => {
  heard[target.name] = { [target.value]: 0 }; // what the user types overrules what was heard
  showUnsaved();
});

listen($("#dictate"), $("#dictation"), async (body) => {
  body.set("heard", JSON.stringify(heard));
  const answer = await ask(`${api}/form`, { body });
  if (answer.command === "save") return form.requestSubmit();
  heard = answer.command === "cancel" ? {} : answer.heard;
  if (answer.command === "cancel") form.reset();
  else for (const input of inputs) input.value = answer.entry[input.name] ?? input.value;
  showUnsaved();
});
