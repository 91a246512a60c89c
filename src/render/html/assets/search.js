
// Finds the names and changed lines that match the search and the chosen edit, and steps through them.

const MOST_HIGHLIGHTS = 2000;
const search = byId("search");
const query = () => search.value.trim().toLowerCase();

/**
 * A symbol, a file or a pass. Unless its name is what matches, it has the position of one of its changed lines, or a
 * `remark`: a problem, or a name whose hash changed.
 * @typedef {{ owner: HTMLElement, line?: number, remark?: HTMLElement, isExact: boolean }} Match
 */
/** Exact names come first, and the rest in the page's order. @type {Match[]} */
let matches = [];
let currentMatch = -1;

/** @typedef {{ texts: string[], source: string, edits: string[], repeatsEdit: boolean }} ChangedLine */
/** @type {Map<HTMLElement, ChangedLine[]>} */
const changedLines = new Map();

/** A symbol's changed lines in both views, read from its markup without building it. */
function linesOf(/** @type {HTMLElement} */ symbol) {
  /** @type {(markup: string) => string} */
  const plain = (markup) =>
    markup.replace(/<[^>]*>/g, "").replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code)).toLowerCase();
  /** @type {(attributes: string) => string} */
  const editsIn = (attributes) => attributes.match(/data-edits="([^"]*)"/)?.[1] ?? "";
  /** @type {(match: RegExpMatchArray) => ChangedLine} */
  const read = ([, tag, attributes, content, next]) => ({
    // A line that changed or moved is in the page twice, and its edit is counted on the right.
    repeatsEdit: tag === "del" && (attributes.includes('"moved') || editsIn(next ?? "") === editsIn(attributes)),
    texts: [plain(content), plain(content.replace(/<var title="([^"]*)">[^<]*/g, "$1"))],
    source: plain(attributes.match(/data-source="([^"]*)"/)?.[1] ?? ""),
    edits: editsIn(attributes).split(" "),
  });
  if (!changedLines.has(symbol)) {
    const lines = markups.get(symbol).matchAll(/<(del|ins)\b([^>]*)>(.*?)<\/\1>(?=(<ins[^>]*>)|)/gs);
    changedLines.set(symbol, [...lines].map(read));
  }
  return changedLines.get(symbol);
}

/** All that a symbol, a file or a pass is called. @type {(owner: HTMLElement) => string[]} */
function namesOf(owner) {
  const elements = all(":scope > :is(h2, h3) :is(bdi, var, i)", owner);
  const names = elements.flatMap((element) => [element.textContent, element.title]);
  return names.flatMap((name) => [name, ...name.split(" / ")]).filter(Boolean).map((name) => name.toLowerCase());
}

/** Also writes how many there are, or why there is none. */
function findMatches() {
  const sought = query();
  /** @type {Match[]} */
  const found = [];
  let leftOut = 0;
  /** A path counts as exact by its end, as `next` does for `parser::next`. @type {(name: string) => boolean} */
  const isSought = (name) => name.replace(/^@/, "") === sought.replace(/^@/, "") || name.endsWith(`::${sought}`);
  /** @type {(owner: HTMLElement) => void} */
  const matchName = (owner) => {
    const names = namesOf(owner);
    if (chosen !== undefined || !names.some((name) => name.includes(sought))) return;
    if (markups.has(owner) && isLeftOut(owner)) leftOut++;
    else found.push({ owner, isExact: names.some(isSought) });
  };
  for (const part of sought !== "" || chosen !== undefined ? parts : []) {
    matchName(part);
    for (const owner of all(".symbol", part)) {
      matchName(owner);
      linesOf(owner).forEach(({ texts, source, edits, repeatsEdit }, line) => {
        if (chosen !== undefined && (!edits.includes(chosen) || (repeatsEdit && sought === ""))) return;
        if (![...texts, source].some((text) => text.includes(sought))) return;
        if (isLeftOut(owner) || (chosen === undefined && areSkipped(edits))) leftOut++;
        else found.push({ owner, line, isExact: sought !== "" && (source === sought || source.endsWith(`/${sought}`)) });
      });
    }
  }
  for (const remark of sought !== "" && chosen === undefined ? all("article > .problem, .rehashed ins") : []) {
    if (remark.textContent.toLowerCase().includes(sought)) found.push({ owner: remark.closest("article"), remark, isExact: false });
  }
  matches = found.sort((one, other) => other.isExact - one.isExact);
  currentMatch = -1;

  const hiders = [skipped.size > 0 && "ticked edits", showsOnlyUnproved() && "proved functions"].filter(Boolean);
  const hidden = leftOut > 0 ? ` ${grouped(leftOut)} hidden among the ${hiders.join(" and the ")}.` : "";
  byId("no-match").textContent = `No name or changed line matches.${hidden}`;
  byId("no-match").hidden = matches.length > 0 || (sought === "" && chosen === undefined);
  byId("matches").hidden = matches.length === 0;
  byId("match").value = grouped(matches.length);
  return matches;
}

/** Where the reader was when the search began, to go back to if it finds nothing. @type {Place | undefined} */
let placeBeforeSearch;

/** Filters anew, and goes to the first match. */
function seek() {
  if (placeBeforeSearch === undefined) {
    placeBeforeSearch = currentPlace();
    leavePlace(location.hash);
  }
  filter();
  if (matches.length > 0) stepMatch(1);
  else scrollTo(0, 0);
  highlight();
}

/** @param {number} step */
function stepMatch(step) {
  if (matches.length === 0) return;
  currentMatch = (Math.max(currentMatch, step > 0 ? -1 : 0) + step + matches.length) % matches.length;
  const { owner, line, remark } = matches[currentMatch];
  byId("match").value = `${grouped(currentMatch + 1)} of ${grouped(matches.length)}`;
  stepTo(owner);
  pointAt(line === undefined ? remark : all("del, ins", owner)[line]);
}

/** Marks what the search found near the window, also where it spans emphasised tokens. */
function highlight() {
  const sought = query();
  const found = new Highlight();
  const lines = sought ? [...nearby].flatMap((symbol) => all("h3 :is(bdi, i), del, ins, cite", symbol)) : [];
  for (const line of lines) {
    const text = line.textContent.toLowerCase();
    for (let at = -1; found.size < MOST_HIGHLIGHTS && (at = text.indexOf(sought, at + 1)) >= 0; ) {
      const range = new Range();
      range.setStart(...placeIn(line, at));
      range.setEnd(...placeIn(line, at + sought.length));
      found.add(range);
    }
  }
  CSS.highlights.set("found", found);
}

/** @type {(element: HTMLElement, offset: number) => [Node, number]} */
function placeIn(element, offset) {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (; texts.nextNode(); offset -= texts.currentNode.length) {
    if (offset <= texts.currentNode.length) return [texts.currentNode, offset];
  }
  return [element, element.childNodes.length];
}

/** Stays at the match; or, if there was none, goes back to where the search began. */
function endSearch() {
  const before = matches.length === 0 ? placeBeforeSearch : undefined;
  stopSeeking();
  if (before) restorePlace(before);
}

search.addEventListener("input", () => (query() === "" && chosen === undefined ? endSearch() : seek()));
byId("next-match").addEventListener("click", () => stepMatch(1));
byId("previous-match").addEventListener("click", () => stepMatch(-1));
document.addEventListener("approached", highlight);
document.addEventListener("filtered", () => {
  if (query() === "" && chosen === undefined) placeBeforeSearch = undefined;
  highlight();
});
