// The form for a list of terms: filling it from a table, and saving it.
import { $, api, ask, attempt, warn } from "./requests.js";

const form = $("#terms");
const table = $("[type=file]", form);

function readTable() {
  if (!table.files.length) return;
  attempt(table, async () => {
    const body = new FormData();
    body.set("table", table.files[0]);
    body.set("encoding", $("select", form).value);
    const { terms, warnings } = await ask(`${api}/terms`, { body });
    form.terms.value = terms;
    warn(form, warnings);
    $("#list-name").value ||= table.files[0].name.replace(/\.\w+$/, "");
    table.value = "";
  });
}

table.addEventListener("change", readTable);
$("select", form).addEventListener("change", readTable);

$("#save-list").addEventListener("click", ({ currentTarget }) => attempt(currentTarget, async () => {
  const [body, list] = [new FormData(form), $("#list-name").value.trim()];
  body.set("list", list);
  const replaces = list !== $("#list-name").defaultValue && Object.hasOwn((await ask(`${api}/lists`)).lists, list);
  if (replaces && !confirm(currentTarget.dataset.confirm)) return;
  await ask(`${api}/lists`, { method: "PUT", body, patient: true });
  location.assign(`${form.getAttribute("action")}?${new URLSearchParams({ list })}`);
}));
$("#list-name").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  event.preventDefault();
  $("#save-list").click();
});
