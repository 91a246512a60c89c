
// A ticked edit is skipped: its lines fade, and no longer count.

const edits = all(".edit");
/** The numbers of the edits that are ticked. @type {Set<string>} */
const skipped = new Set();
/** The tab remembers ticks across a reload. Another report, or another tab, starts without them. */
const TICKS = `irdiff ticks ${location.pathname}`;

/** @type {(element: HTMLElement) => string[]} */
const editsOf = (element) => element.dataset.edits.split(" ");
/** @type {(numbers: string[]) => boolean} */
const areSkipped = (numbers) => numbers.every((number) => skipped.has(number));

function readTicks() {
  const ticked = edits.filter((edit) => edit.querySelector("input").checked);
  skipped.clear();
  for (const edit of ticked) skipped.add(edit.dataset.edit);
  withStorage(() => sessionStorage.setItem(TICKS, ticked.map((edit) => edit.dataset.key).join(" ")));

  const lines = ticked.map((edit) => `  "${edit.dataset.key}", # ${edit.querySelector("summary span").textContent}\n`);
  byId("settings")?.toggleAttribute("hidden", ticked.length === 0);
  byId("untick")?.toggleAttribute("hidden", ticked.length === 0);
  all("#settings pre").forEach((text) => (text.textContent = `ignore-edit = [\n${lines.join("")}]`));
  fadeSkipped(document);
  recount();
  rewordHeadline();
}

function restoreTicks() {
  const keys = withStorage(() => sessionStorage.getItem(TICKS))?.split(" ") ?? [];
  for (const edit of edits) edit.querySelector("input").checked = keys.includes(edit.dataset.key);
  if (keys.some(Boolean)) readTicks();
}

function clearTicks() {
  for (const edit of edits) edit.querySelector("input").checked = false;
  readTicks();
  filter();
}

/** A page in a sandbox may not use storage, and does without. @type {<T>(use: () => T) => T | undefined} */
function withStorage(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

/** @param {ParentNode} within */
function fadeSkipped(within) {
  for (const line of all("article p > [data-edits]", within)) line.classList.toggle("skipped", areSkipped(editsOf(line)));
  for (const hunk of all(".hunk", within)) {
    hunk.classList.toggle("skipped", skipped.size > 0 && !hunk.querySelector(":is(del, ins):not(.skipped)"));
  }
  for (const box of all(".graph g:not(.same)", within)) {
    const hunks = headingsOf(box).map((heading) => heading.closest(".hunk")).filter(Boolean);
    box.classList.toggle("skipped", hunks.length > 0 && hunks.every((hunk) => hunk.classList.contains("skipped")));
  }
}

const KINDS = [["added", "+"], ["removed", "−"], ["changed", "~"]];
/** @type {(counts: number[][]) => number[]} */
const sum = (counts) => KINDS.map((_, kind) => counts.reduce((total, count) => total + count[kind], 0));

/** Writes the counts of the lines that are not skipped into every tally. */
function recount() {
  /** @type {(owner: HTMLElement, counts: number[]) => number[]} */
  const show = (owner, counts) => {
    const parts = KINDS.map(([name, sign], kind) => (counts[kind] ? `<b class="${name}">${sign}${grouped(counts[kind])}</b>` : ""));
    for (const place of [owner.querySelector(":scope > :is(h2, h3)"), links.get(owner)]) {
      if (place) place.querySelector(".tally").innerHTML = parts.join("");
    }
    return counts;
  };
  /** @type {(symbol: HTMLElement) => number[]} */
  const remaining = (symbol) => {
    const kept = symbol.dataset.counts.split(";").map((part) => part.split(":")).filter(([numbers, counts]) => counts && !areSkipped(numbers.split(" ")));
    return sum(kept.map(([, counts]) => counts.split(",").map(Number)));
  };
  const totals = sum(parts.map((part) => show(part, sum(all(".symbol", part).map((symbol) => show(symbol, remaining(symbol)))))));
  all("#totals b").forEach((total, kind) => (total.textContent = KINDS[kind][1] + grouped(totals[kind])));
  byId("without-ticked")?.toggleAttribute("hidden", skipped.size === 0);
}

const headline = byId("differences")?.textContent;

/** Makes the headline count only the symbols, files and passes that have an edit left. */
function rewordHeadline() {
  const element = byId("differences");
  if (!element) return;
  const remaining = symbols.filter((symbol) => !areSkipped(editsOf(symbol)));
  const rehashed = all(".rehashed").map((list) => list.parentElement);
  const count = new Set([...remaining.map((symbol) => symbol.parentElement), ...rehashed]).size;
  // Each kind comes with its words for one and for two.
  const kinds = element.dataset.kinds.split(";").flatMap((words) => {
    const [kind, one, two] = words.split("|");
    const own = remaining.filter((symbol) => symbol.dataset.kind === kind).length;
    return own === 0 ? [] : [own === 1 ? one : two.replace("2", grouped(own))];
  });
  const listed = new Intl.ListFormat("en-GB").format(kinds) || "the names of symbols";
  const { passes, files } = element.dataset;
  if (skipped.size === 0) element.textContent = headline;
  else if (count === 0) element.textContent = "Only the ticked edits differ";
  else if (passes !== "0") element.textContent = `${grouped(count)} of ${grouped(Number(passes))} passes changed the IR`;
  else if (files !== "0") element.textContent = `${grouped(count)} file${count === 1 ? "" : "s"} with differences, in ${listed}`;
  else element.textContent = `Differences in ${listed}`;
}

byId("untick")?.addEventListener("click", clearTicks);
document.addEventListener("built", ({ target }) => fadeSkipped(target));
for (const edit of edits) {
  edit.querySelector("input").addEventListener("change", () => {
    readTicks();
    filter();
  });
}
