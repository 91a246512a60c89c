
// Where the reader is: going somewhere, staying there while the page changes, and the browser's history.

/** An element's `id`, and how far below the top of the window it is. @typedef {{ id: string, top: number }} Place */

const PLACE = `irdiff place ${location.pathname}`;

/** The index of the file in view, or of the one pass that is shown. */
let currentPart = -1;
/** @type {HTMLElement | undefined} */
let currentSymbol;

/** @type {(element: Element | undefined, isCurrent: boolean) => void} */
function markCurrent(element, isCurrent) {
  if (element) element.ariaCurrent = isCurrent ? "true" : null;
}

/** Scrolls the sidebar, and nothing else, so that a link is in view. @param {HTMLElement | undefined} link */
function showInSidebar(link) {
  if (link?.checkVisibility()) link.scrollIntoView({ block: "nearest" });
}

/** @param {number} index */
function enterPart(index) {
  if (index !== currentPart) {
    for (const [at, isCurrent] of [[currentPart, false], [index, true]]) {
      for (const element of [parts[at], outlines[at]]) element?.classList.toggle("current", isCurrent);
      markCurrent(bars[at], isCurrent);
    }
    currentPart = index;
    showInSidebar(links.get(parts[index]));
  }
  if (hasTimeline) {
    const shown = parts.filter((part) => !part.hidden);
    byId("step").value = `${grouped(shown.indexOf(parts[index]) + 1)} of ${grouped(shown.length)}`;
    byId("pass").value = bars[index].title;
  }
}

/** How far an element's edge is below the place to which links scroll. */
const offsetOf = (/** @type {HTMLElement} */ element, /** @type {"top" | "bottom"} */ edge) =>
  element.getBoundingClientRect()[edge] - parseFloat(getComputedStyle(root).scrollPaddingTop);

function followScroll() {
  root.classList.toggle("at-overview", offsetOf(byId("overview"), "bottom") > 2);
  if (!hasTimeline) enterPart(parts.findIndex((part) => !part.hidden && offsetOf(part, "bottom") > 2));
  const own = parts[currentPart] ? all(".symbol", parts[currentPart]) : [];
  const symbol = own.find((one) => nearby.has(one) && offsetOf(one, "bottom") > 2);
  if (symbol === currentSymbol) return;
  markCurrent(links.get(currentSymbol), false);
  markCurrent(links.get(symbol), true);
  showInSidebar(links.get(symbol));
  currentSymbol = symbol;
}

/** Makes a symbol, a file or a pass part of the page, whatever hid it. @param {HTMLElement} target */
function bringOut(target) {
  if (target.closest("[hidden]")) {
    search.value = "";
    chosen = undefined;
    visited = markups.has(target) ? target : target.querySelector(".symbol");
    filter();
  }
  if (target.closest("article")) enterPart(parts.indexOf(target.closest("article")));
  if (markups.has(target)) {
    build(target);
    nearby.add(target);
  }
}

/** @param {HTMLElement | null | undefined} target */
function goTo(target) {
  if (!target) return;
  byId("missing").hidden = true;
  bringOut(target);
  target.scrollIntoView();
  followScroll();
}

/** Goes there, and leaves an address that can be shared. @param {HTMLElement | undefined} target */
function stepTo(target) {
  if (target) history.replaceState(null, "", `#${target.id}`);
  goTo(target);
}

/** Unfolds and outlines a line or a block's heading, and scrolls to it. @param {HTMLElement | undefined} element */
function pointAt(element) {
  for (const earlier of all(".pointed, .revealed")) earlier.classList.remove("pointed", "revealed");
  if (!element) return;
  element.classList.add("pointed");
  if (element.closest(".condensed, .skipped")) element.closest(".hunk")?.classList.add("revealed");
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  const { top, bottom } = element.getBoundingClientRect();
  // A symbol's heading covers the top of the window.
  if (offsetOf(element, "top") < 40 || bottom > innerHeight || top === bottom) element.scrollIntoView({ block: "center" });
  followScroll();
}

/** The element whose place matters most to the reader: what was pointed at, or what is at the top. */
function anchor() {
  const pointed = document.querySelector(".pointed");
  const isInView = pointed?.checkVisibility() && offsetOf(pointed, "top") > 0 && pointed.getBoundingClientRect().top < innerHeight;
  if (isInView) return pointed;
  return root.classList.contains("at-overview") ? byId("overview") : (currentSymbol ?? parts[currentPart] ?? byId("overview"));
}

/** Changes the page so that what the reader is looking at stays where it is. @param {() => void} change */
function keepingPlace(change) {
  const element = anchor();
  const before = element.getBoundingClientRect().top;
  change();
  if (element.checkVisibility()) scrollBy(0, element.getBoundingClientRect().top - before);
  followScroll();
}

/** @returns {Place} */
function currentPlace() {
  const element = anchor().closest("[id]");
  return { id: element.id, top: element.getBoundingClientRect().top };
}

/** @param {Place} place */
function restorePlace({ id, top }) {
  const element = byId(id);
  if (!element) return;
  bringOut(element);
  scrollBy(0, element.getBoundingClientRect().top - top);
  followScroll();
}

/** Starts a new entry in the history. Back then leads to where the reader is now. @param {string} hash */
function leavePlace(hash) {
  history.replaceState(currentPlace(), "");
  history.pushState(null, "", hash || undefined);
}

/** What an address names. Earlier pages had `#p3-2` for the second symbol of the third file or pass. */
function targetOf(/** @type {string} */ hash) {
  const [, part, symbol] = hash.match(/^#p(\d+)(?:-(\d+))?$/) ?? [];
  if (!part) return byId(hash.slice(1));
  return symbol && parts[part - 1] ? all(".symbol", parts[part - 1])[symbol - 1] : parts[part - 1];
}

/** An address may be from a report in which more differed. @param {string} hash */
function tellIfMissing(hash) {
  const unescaped = (/** @type {string} */ text) => new URLSearchParams(`name=${text.replaceAll("~", "%")}`).get("name");
  const name = unescaped(hash.slice(1).replace(/\/(?=[a-zA-Z-]+:)/, ", ").replaceAll(":", " "));
  byId("missing").textContent = `This report has no difference at the address of the link: ${name}`;
  byId("missing").hidden = hash.length <= 1 || Boolean(targetOf(hash));
}

function followHistory() {
  tellIfMissing(location.hash);
  if (history.state) restorePlace(history.state);
  else goTo(targetOf(location.hash));
}

/** A reload stays where the reader was, even if the report was made again. */
function goToStart() {
  const isReload = performance.getEntriesByType("navigation")[0]?.type === "reload";
  const place = isReload && withStorage(() => JSON.parse(sessionStorage.getItem(PLACE)));
  if (place && !byId(place.id)?.closest("[hidden]")) restorePlace(place);
  else followHistory();
}

history.scrollRestoration = "manual";
addEventListener("popstate", followHistory);
addEventListener("scroll", followScroll);
addEventListener("pagehide", () => withStorage(() => sessionStorage.setItem(PLACE, JSON.stringify(currentPlace()))));
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  const target = link && byId(link.hash.slice(1));
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  leavePlace(link.hash);
  toggleSidebar(false);
  goTo(target);
  // Keys such as PageDown scroll what has the focus, which must not be the sidebar.
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
});
document.addEventListener("approached", followScroll);
