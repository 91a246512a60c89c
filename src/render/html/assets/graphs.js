
// The boxes of a control-flow graph lead to their blocks.

/** The headings of the block that a box stands for. A large page lacks some. @type {(box: SVGElement) => HTMLElement[]} */
const headingsOf = (box) => all(`[data-block="${box.dataset.node}"]`, box.closest(".symbol"));

/** @param {SVGElement} box */
function pointAtBlock(box) {
  const headings = headingsOf(box);
  const heading = headings.find((one) => one.closest(".hunk")) ?? headings[0];
  if (!heading) return;
  pointAt(undefined);
  leavePlace(location.hash);
  pointAt(heading);
}

/** Scrolls a graph that is too wide for the window to its first change. @param {HTMLElement} symbol */
function frameGraph(symbol) {
  const box = symbol.querySelector(".graph g:not(.same)");
  const frame = box?.closest("div");
  if (!frame || frame.scrollLeft > 0) return;
  const overhang = box.getBoundingClientRect().right - frame.getBoundingClientRect().right;
  if (overhang > 0) frame.scrollLeft = overhang + frame.clientWidth / 2;
}

document.addEventListener("built", ({ target }) => {
  for (const box of all(".graph g", target)) box.classList.toggle("linked", headingsOf(box).length > 0);
});
document.addEventListener("approached", () => nearby.forEach(frameGraph));
addEventListener("click", ({ target }) => {
  const box = target.closest("[data-node]");
  if (box) pointAtBlock(box);
});
