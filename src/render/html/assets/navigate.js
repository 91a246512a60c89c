
// The keys and the timeline, and the page's start.

/** The sidebar lists the symbols of all files at once if there are no more than this. */
const ROOMY_SIDEBAR = 60;

/** @type {(list: HTMLElement[], from: number, step: number) => HTMLElement | undefined} */
function nextShown(list, from, step) {
  for (let at = from + step; list[at]; at += step) if (!list[at].hidden) return list[at];
}

/** @param {number} step */
function stepPart(step) {
  const part = parts[currentPart];
  stepTo(!hasTimeline && part && step * offsetOf(part, "top") > 2 ? part : nextShown(parts, currentPart, step));
}

/** @param {number} step */
function stepSymbol(step) {
  if (!currentSymbol) {
    /** @type {(symbol: HTMLElement) => boolean} */
    const ahead = (symbol) => !symbol.hidden && step * (parts.indexOf(symbol.parentElement) - currentPart) >= 0;
    return stepTo(step > 0 ? symbols.find(ahead) : symbols.findLast(ahead));
  }
  // A heading above the symbol does not count as a step of its own.
  const distance = step * offsetOf(currentSymbol, "top");
  stepTo(distance > (step > 0 ? 60 : 2) ? currentSymbol : nextShown(symbols, symbols.indexOf(currentSymbol), step));
}

function toggleFolds() {
  const folds = currentSymbol ? all(".fold", currentSymbol) : [];
  const opens = folds.some((fold) => !fold.open);
  for (const fold of folds) fold.open = opens;
}

/** @type {Record<string, () => void>} */
const keys = {
  j: () => stepSymbol(1),
  k: () => stepSymbol(-1),
  n: () => stepPart(1),
  p: () => stepPart(-1),
  ".": () => stepMatch(1),
  ",": () => stepMatch(-1),
  e: toggleFolds,
  r: toggleRaw,
  u: toggleUnproved,
  g: toggleGraphs,
  t: toggleTheme,
  "/": () => search.select(),
  Escape: () => (query() !== "" || chosen !== undefined ? endSearch() : showAll()),
  ...(hasTimeline && { ArrowRight: () => stepPart(1), ArrowLeft: () => stepPart(-1) }),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === search) {
    if (event.key === "Escape") endSearch();
    if (event.key === "Enter" || event.key === "Escape") search.blur();
  } else if (Object.hasOwn(keys, event.key)) {
    event.preventDefault();
    keys[event.key]();
  }
});
document.addEventListener("filtered", () => {
  root.classList.toggle("crowded", symbols.filter((symbol) => !symbol.hidden).length > ROOMY_SIDEBAR);
  const first = parts.findIndex((part) => !part.hidden);
  if (hasTimeline) enterPart(parts[currentPart].hidden && first >= 0 ? first : currentPart);
  followScroll();
});
byId("earlier")?.addEventListener("click", () => stepPart(-1));
byId("later")?.addEventListener("click", () => stepPart(1));

root.classList.toggle("has-timeline", hasTimeline);
startBuilding();
enterPart(hasTimeline && symbols.length > 0 ? parts.indexOf(symbols[0].parentElement) : 0);
restoreTicks();
filter();
goToStart();
