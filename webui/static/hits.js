// Lists of hits: stepping through them, marking them, and choosing some to cut.
import { keys } from "./page.js";
import { sourceOf } from "./player.js";
import { $, $$, api, ask, attempt, download, on, refresh } from "./requests.js";

const MARGIN_SECONDS = 2;
const rows = () => $$(".hit").filter((row) => !row.closest("details:not([open])"));
let current;

function placeOf(element) {
  const { recording, track } = sourceOf(element);
  return { recording_id: Number(recording), track, start: Number(element.dataset.start), end: Number(element.dataset.end) };
}

const keyOf = (element) => JSON.stringify(placeOf(element.closest(".airing, .hit")));

on("focusin", ".hit", (row) => {
  current = row;
  history.replaceState({ row: rows().indexOf(row), key: keyOf(row) }, "");
});

function step(by) {
  const row = rows()[rows().indexOf(current) + by];
  const link = $(by > 0 ? "a[rel=next]" : "a[rel=prev]");
  if (row) $(".play", row).focus();
  else if (link && (current || by > 0)) location.assign(`${link.href}#${by > 0 ? "first" : "last"}`);
}

// Go on from where the reader was, after Back or from the neighbouring page.
const place = history.state?.row ?? { "#first": 0, "#last": -1 }[location.hash] ?? Infinity;
const arrival = rows().find((row) => keyOf(row) === history.state?.key) ?? rows().at(place);
if (arrival) $(".play", arrival).focus();

function showPrecision({ average_precision: precision }) {
  $("#judged").hidden = precision === null;
  $("#precision").textContent = precision?.toFixed(3);
}

const marksOf = (element) => $$(":scope > .actions [data-relevant]", element);
const verdictOf = (element) => marksOf(element).find((button) => button.ariaPressed === "true")?.dataset.relevant;

function showVerdict(element, verdict) {
  for (const button of marksOf(element)) button.ariaPressed = String(button.dataset.relevant === verdict);
}

// Hits that are marked wrong leave the server's list, so the next page begins that much earlier.
const next = $("a[rel=next]");
const nextAddress = next && new URL(next.href);

function keepNextPageInStep() {
  if (!next) return;
  const wrong = $$("#likely :is(.airing, .hit)").filter((each) => !$(".airing", each) && verdictOf(each) === "false");
  const address = new URL(nextAddress);
  address.searchParams.set("offset", address.searchParams.get("offset") - wrong.length);
  next.href = address;
}

// A mark on a row counts for all its airings, and the row shows a mark that they all share.
on("click", "[data-relevant]", (button) => attempt(button, async () => {
  const [row, own] = [button.closest(".hit"), button.closest(".airing, .hit")];
  const airings = $$(".airing", row);
  const marked = own === row && airings.length ? airings : [own];
  const verdict = button.ariaPressed === "true" ? undefined : button.dataset.relevant;
  const query = row.closest("[data-query]").dataset.query;
  const answer = await ask(`${api}/judgements`, { json: { query, places: marked.map(placeOf), relevant: verdict ? verdict === "true" : null } });
  for (const each of marked) showVerdict(each, verdict);
  const verdicts = new Set(airings.map(verdictOf));
  if (airings.length) showVerdict(row, verdicts.size === 1 ? [...verdicts][0] : undefined);
  keepNextPageInStep();
  if ($("#judged")) showPrecision(answer);
  await refresh("total", "overview", "term-counts");
}));

// It takes a search of its own, so the page does not wait for it.
if ($("#judged")) {
  const query = new URLSearchParams({ query: $("#judged").closest("[data-query]").dataset.query });
  ask(`${api}/judgements?${query}`).then(showPrecision, () => {});
}

// What is chosen is remembered from one page of the list to the next.
const bundle = $("#bundle");
const memory = `chosen ${bundle?.dataset.list}`;
const chosen = new Set(JSON.parse(sessionStorage.getItem(memory)));

function showChosen() {
  for (const box of $$(".choose")) box.checked = chosen.has(keyOf(box));
  if (bundle) $("span", bundle).textContent = chosen.size ? bundle.dataset.some.replace("#", chosen.size) : bundle.dataset.all;
}

on("change", ".choose", (box) => {
  chosen[box.checked ? "add" : "delete"](keyOf(box));
  sessionStorage.setItem(memory, JSON.stringify([...chosen]));
  showChosen();
});
bundle?.addEventListener("click", () => attempt(bundle, () => {
  const listed = $$("#likely .hit").filter((row) => verdictOf(row) !== "false");
  const clips = chosen.size ? [...chosen].map((key) => JSON.parse(key)) : listed.map(placeOf);
  return download(`${api}/clips.zip`, { json: { clips, margin: MARGIN_SECONDS } });
}));
showChosen();

const mark = (verdict) => current && marksOf(current).find((button) => button.dataset.relevant === verdict)?.click();
Object.assign(keys, { j: () => step(1), k: () => step(-1), r: () => mark("true"), x: () => mark("false") });
