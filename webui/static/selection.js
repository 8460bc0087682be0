// The stretch that is selected, in the transcript or on the waveform, and what can be done with it.
import { clock, play, position, source, sourceOf } from "./player.js";
import { $, api, attempt, complain, download, fetchPage, on } from "./requests.js";
import { bookmark, rangeOf, tokensInRange, tokensInTime } from "./transcript.js";

const MOST_HIGHLIGHTED = 2000; // tokens
const bar = $("#selection");
const { recording, address } = $("#recording").dataset;

/** {start, end, track, tokens}, or null. */
export let selected = null;

const parameters = ({ start, end, track }) => new URLSearchParams({ start: start.toFixed(2), end: end.toFixed(2), track });
const precise = (time) => clock(time) + (time % 1).toFixed(2).slice(1, 3);
export const textOf = (tokens) => tokens.map((token) => token.text).join("").trim();

export function select(stretch) {
  selected = stretch && { tokens: tokensInTime(stretch.start, stretch.end, stretch.track), ...stretch };
  const tokens = selected?.tokens ?? [];
  CSS.highlights?.set("selected", new Highlight(...tokens.slice(0, MOST_HIGHLIGHTED).map(rangeOf)));
  bar.hidden = !selected;
  complain(bar);
  if (selected) {
    $("time", bar).textContent = `${precise(selected.start)} – ${precise(selected.end)}`;
    $("q", bar).textContent = textOf(tokens);
    for (const id of ["#correct", "#find-words"]) $(id).disabled = !tokens.length;
  }
  document.dispatchEvent(new Event("selected"));
}

// A selection outlasts the browser's own, which a tap on any button would end.
document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  if (selection.isCollapsed) return;
  const range = selection.getRangeAt(0).cloneRange();
  const last = selection.getRangeAt(selection.rangeCount - 1); // Firefox makes a range of each line
  range.setEnd(last.endContainer, last.endOffset);
  const tokens = tokensInRange(range);
  if (tokens.length) select({ start: tokens[0].start, end: tokens.at(-1).end, track: sourceOf(tokens[0].line).track, tokens });
});
on("click", "#transcript .text", () => getSelection().isCollapsed && select(null));
document.addEventListener("refreshed", () => select(null));

const action = (id, work) => on("click", id, (button) => attempt(button, work));
action("#play-selection", () => {
  const spoken = selected.tokens.length ? sourceOf(selected.tokens[0].line) : source;
  play(spoken, selected.start, selected.end);
});
action("#clip-selection", () => download(`${api}/recordings/${recording}/clip?${parameters(selected)}&download`));
action("#find-words", () => {
  const q = `"${textOf(selected.tokens).replace(/[\p{Quotation_Mark}]/gu, " ").trim()}"`;
  return visit(`${$("#search").getAttribute("action")}?${new URLSearchParams({ q })}`);
});
action("#find-sound", () => visit(`${address}/like?${parameters(selected)}`));
action("#unselect", () => {
  getSelection().removeAllRanges();
  select(null);
});

/** Tries the page first, so that a refusal is shown here. */
async function visit(page) {
  await fetchPage(page);
  bookmark(selected.start, selected.track);
  location.assign(page);
}

// The confusion network of the selection, or of the moment that is played.
const [heard, showHeard] = [$("#heard"), $("#show-heard")];

async function drawHeard() {
  const stretch = selected ?? { start: position(), end: position() + 2, track: source.track };
  const page = await fetchPage(`${address}/network?${parameters(stretch)}`);
  heard.replaceChildren(...page.body.childNodes);
}

showHeard.addEventListener("click", () => {
  heard.hidden = !heard.hidden;
  showHeard.ariaExpanded = String(!heard.hidden);
  if (!heard.hidden) attempt(showHeard, drawHeard);
});
document.addEventListener("pointerup", ({ target }) => {
  if (!heard.hidden && !heard.contains(target) && target !== showHeard) setTimeout(attempt, 0, showHeard, drawHeard);
});
