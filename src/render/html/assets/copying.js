
// What is copied is one module's code: a selection stays on the side where it starts, and leaves out labels and notes.

/** What is selected of a line, without its notes. @type {(line: HTMLElement, ranges: Range[]) => string} */
function selectedIn(line, ranges) {
  let text = "";
  for (const nodes = document.createTreeWalker(line, NodeFilter.SHOW_TEXT); nodes.nextNode(); ) {
    const node = nodes.currentNode;
    if (node.parentElement.closest("small, i")) continue;
    for (const range of ranges.filter((one) => one.intersectsNode(node))) {
      const start = range.startContainer === node ? range.startOffset : 0;
      text += node.data.slice(start, range.endContainer === node ? range.endOffset : undefined);
    }
  }
  return text;
}

addEventListener("mousedown", ({ target }) => {
  root.classList.toggle("selects-left", target.closest(".code p > :first-child") !== null);
  root.classList.toggle("selects-right", target.closest(".code p > :last-child") !== null);
});
addEventListener("copy", (event) => {
  const side = root.classList.contains("selects-left") ? "first" : root.classList.contains("selects-right") && "last";
  if (!side || event.target === search) return;
  const selection = getSelection();
  const ranges = Array.from({ length: selection.rangeCount }, (_, index) => selection.getRangeAt(index));
  const lines = all(`.code p > :${side}-child`)
    .filter((line) => selection.containsNode(line, true) && line.checkVisibility({ visibilityProperty: true }))
    .map((line) => selectedIn(line, ranges))
    .filter(Boolean);
  if (lines.length === 0) return;
  event.clipboardData.setData("text/plain", lines.join("\n"));
  event.preventDefault();
});
