
// The search, the chosen edit, the ticks and the switch for proofs decide which symbols are shown.

/** The number of the one edit whose places are shown. @type {string | undefined} */
let chosen;
/** A symbol that a link led to, which is shown even if all its edits are ticked. @type {HTMLElement | undefined} */
let visited;

const showsOnlyUnproved = () => byId("unproved")?.ariaPressed === "true";

function filter() {
  const isSeeking = query() !== "" || chosen !== undefined;
  const found = new Set(findMatches().map((match) => match.owner));
  const foundByName = new Set(matches.filter((match) => !match.remark).map((match) => match.owner));
  parts.forEach((part, index) => {
    const own = all(".symbol", part);
    for (const symbol of own) {
      const isFound = found.has(symbol) || foundByName.has(part) || !isSeeking;
      symbol.hidden = links.get(symbol).hidden = !isFound || (isLeftOut(symbol) && symbol !== visited);
    }
    // Trouble, a file on one side and changed hashes are no edits, so ticks never hide them.
    const hasOthers = part.querySelector(":scope > :is(.problem, .rehashed)") !== null;
    const isBare = own.length === 0 && !(showsOnlyUnproved() && part.classList.contains("noise"));
    const hasMore = isSeeking ? found.has(part) : hasOthers || isBare;
    part.hidden = outlines[index].hidden = !hasMore && own.every((symbol) => symbol.hidden);
    bars[index]?.classList.toggle("unmatched", part.hidden);
  });
  for (const edit of edits) edit.classList.toggle("chosen", edit.dataset.edit === chosen);

  const isFiltered = isSeeking || skipped.size > 0 || showsOnlyUnproved();
  const counted = hasTimeline ? parts : symbols;
  const shown = counted.filter((element) => !element.hidden).length;
  byId("shown").value = isFiltered ? `${grouped(shown)} of ${grouped(counted.length)}` : "";
  byId("show-all").hidden = !isSeeking && !showsOnlyUnproved();
  byId("overview").hidden = query() !== "";
  document.dispatchEvent(new Event("filtered"));
}

/** Whether the ticks or the switch for proofs hide a symbol. @param {HTMLElement} symbol */
function isLeftOut(symbol) {
  const isChosen = editsOf(symbol).includes(chosen);
  return (areSkipped(editsOf(symbol)) && !isChosen) || (showsOnlyUnproved() && symbol.classList.contains("proved"));
}

/** Ends the search and the choice of an edit. The ticks stay. */
function stopSeeking() {
  keepingPlace(() => {
    search.value = "";
    chosen = undefined;
    filter();
  });
}

/** The ticks stay here too: they are the reader's work. */
function showAll() {
  keepingPlace(() => {
    if (byId("unproved")) byId("unproved").ariaPressed = "false";
    stopSeeking();
  });
}

function toggleUnproved() {
  if (!byId("unproved")) return;
  byId("unproved").ariaPressed = String(!showsOnlyUnproved());
  keepingPlace(filter);
}

byId("show-all").addEventListener("click", showAll);
byId("unproved")?.addEventListener("click", toggleUnproved);
for (const edit of edits) {
  edit.querySelector("button").addEventListener("click", () => {
    if (chosen === edit.dataset.edit) return stopSeeking();
    chosen = edit.dataset.edit;
    seek();
  });
}
