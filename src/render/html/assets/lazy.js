// Each symbol's body arrives as the text of a <noscript>, and becomes elements when it nears the window.
"use strict";

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
/** @type {(id: string) => HTMLElement} */
const byId = (id) => document.getElementById(id);
/** @type {(number: number) => string} */
const grouped = (number) => number.toLocaleString("en-US");

/** This much markup is built at once, so that the browser's own search sees all of a small report. */
const EAGER_MARKUP = 300_000;

const root = document.documentElement;
const symbols = all(".symbol");
/** The pairs of inputs, the files or the passes, with their lists in the sidebar and their bars in the timeline. */
const parts = all("article");
const outlines = all(".outline");
const bars = all("#timeline a");
const hasTimeline = bars.length > 0;
/** The sidebar's link to each symbol, file or pass. */
const links = new Map(all("nav a").map((link) => [byId(link.hash.slice(1)), link]));
/** @type {Map<HTMLElement, string>} */
const markups = new Map(symbols.map((symbol) => [symbol, symbol.querySelector("noscript").textContent]));

/** @param {HTMLElement} symbol */
function build(symbol) {
  if (!symbol.classList.contains("pending")) return;
  symbol.classList.remove("pending");
  symbol.querySelector("noscript").outerHTML = markups.get(symbol);
  symbol.dispatchEvent(new Event("built", { bubbles: true }));
}

/** The symbols in or near the window. @type {Set<HTMLElement>} */
const nearby = new Set();
const approach = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      nearby[isIntersecting ? "add" : "delete"](target);
      if (isIntersecting) build(target);
    }
    document.dispatchEvent(new Event("approached"));
  },
  { rootMargin: "1200px 0px" },
);

function startBuilding() {
  let markupSoFar = 0;
  for (const symbol of symbols) {
    symbol.classList.add("pending");
    markupSoFar += markups.get(symbol).length;
    if (markupSoFar < EAGER_MARKUP) build(symbol);
    approach.observe(symbol);
  }
}
