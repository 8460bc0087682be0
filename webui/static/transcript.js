// The transcript's words and their times, and keeping the line that is played in view.
import { LEAD_SECONDS, listeners, sourceOf, play, source } from "./player.js";
import { $, $$, on } from "./requests.js";

const lines = () => $$("#transcript .line");

/** Each has its line, its times, and its place and text in the line. */
export function tokensOf(line) {
  const whole = $(".text", line).textContent;
  let to = 0;
  return line.dataset.tokens.split(" ").map((token) => {
    const [start, end, length] = token.split(",").map(Number);
    const from = to;
    to += length;
    return { line, start, end, from, to, text: whole.slice(from, to) };
  });
}

function offsetIn(line, node, offset) {
  const before = new Range();
  before.selectNodeContents($(".text", line));
  const side = before.comparePoint(node, offset);
  if (side) return side * Infinity;
  before.setEnd(node, offset);
  return before.toString().length;
}

/** The tokens that a range of the page touches, in the first track that it touches. */
export function tokensInRange(range) {
  const tokens = lines().filter((line) => range.intersectsNode(line)).flatMap((line) => {
    const [from, to] = [offsetIn(line, range.startContainer, range.startOffset), offsetIn(line, range.endContainer, range.endOffset)];
    return tokensOf(line).filter((token) => token.to > from && token.from < to);
  });
  return tokens.filter(({ line }) => line.dataset.track === tokens[0].line.dataset.track);
}

/** The tokens whose middle lies in a stretch of a track. */
export function tokensInTime(start, end, track) {
  const near = lines().filter(({ dataset }) => Number(dataset.track) === track && dataset.start < end && dataset.end > start);
  return near.flatMap(tokensOf).filter((token) => start <= (token.start + token.end) / 2 && (token.start + token.end) / 2 < end);
}

/** The token's text, as a range of the page. */
export function rangeOf({ line, from, to }) {
  const [range, walker] = [new Range(), document.createTreeWalker($(".text", line), NodeFilter.SHOW_TEXT)];
  for (let passed = 0; passed < to && walker.nextNode(); passed += walker.currentNode.length) {
    if (passed <= from) range.setStart(walker.currentNode, Math.min(from - passed, walker.currentNode.length));
    range.setEnd(walker.currentNode, Math.min(to - passed, walker.currentNode.length));
  }
  return range;
}

/** The track's line that is spoken at that time, or else the last before it. */
export function lineAt(time, track) {
  const own = lines().filter(({ dataset }) => Number(dataset.track) === track);
  return own.findLast(({ dataset }) => dataset.start <= time) ?? own[0];
}

/** Puts a moment in the address, so that Back, a reload or a shared link comes to it. */
export function bookmark(time, track) {
  const address = new URL(location.href);
  address.searchParams.set("t", time.toFixed(2));
  address.searchParams.set("track", track);
  history.replaceState(null, "", address);
}

on("click", "#transcript .text", (text, { clientX, clientY }) => {
  if (!getSelection().isCollapsed) return;
  const [line, caret] = [text.closest(".line"), document.caretPositionFromPoint?.(clientX, clientY)];
  const [tokens, place] = [tokensOf(line), caret ? offsetIn(line, caret.offsetNode, caret.offset) : 0];
  play(sourceOf(line), (tokens.find((token) => token.to > place) ?? tokens.at(-1)).start - LEAD_SECONDS);
});

// The page follows the audio until the reader scrolls, and again once they jump or ask for it.
let current, scrolledTo;

function follow(wanted) {
  $("#follow").hidden = wanted;
  if (!wanted || !current) return;
  const { top, bottom } = current.getBoundingClientRect();
  if (top < 0 || bottom > $("#player").getBoundingClientRect().top) current.scrollIntoView({ block: "center" });
  scrolledTo = scrollY;
}

listeners.push((time, jumped) => {
  if (source.recording !== $("#recording").dataset.recording) return;
  const line = lineAt(time + LEAD_SECONDS + 0.02, source.track);
  if (line === current && !jumped) return;
  current?.removeAttribute("aria-current");
  (current = line)?.setAttribute("aria-current", "true");
  const busy = !getSelection().isCollapsed || document.activeElement.matches("input, textarea");
  if (jumped || ($("#follow").hidden && !busy)) follow(true);
});
addEventListener("scroll", () => Math.abs(scrollY - scrolledTo) > 2 && follow(false));
$("#follow").addEventListener("click", () => follow(true));
