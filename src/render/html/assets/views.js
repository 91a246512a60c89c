
// The switches between brief and raw lines, light and dark, and with and without graphs.

const THEME = "irdiff theme";

const isRaw = () => root.classList.contains("shows-raw");

/** A <var> has one view's text, and the other's as its title. @param {ParentNode} within */
function exchangeSpellings(within) {
  for (const name of all("var", within)) [name.textContent, name.title] = [name.title, name.textContent];
}

function toggleRaw() {
  keepingPlace(() => {
    byId("raw").ariaPressed = String(root.classList.toggle("shows-raw"));
    exchangeSpellings(document);
  });
  highlight();
}

function toggleTheme() {
  const current = root.style.colorScheme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.style.colorScheme = current === "dark" ? "light" : "dark";
  withStorage(() => localStorage.setItem(THEME, root.style.colorScheme));
}

function toggleGraphs() {
  keepingPlace(() => (byId("graphs").ariaPressed = String(!root.classList.toggle("without-graphs"))));
}

/** In a narrow window the sidebar lies over the page. @param {boolean} [opens] */
function toggleSidebar(opens) {
  byId("menu").ariaExpanded = String(root.classList.toggle("shows-sidebar", opens));
}

root.style.colorScheme = withStorage(() => localStorage.getItem(THEME)) ?? "";
document.addEventListener("built", ({ target }) => {
  if (isRaw()) all(":scope > :not(h3)", target).forEach(exchangeSpellings);
});
byId("raw").addEventListener("click", toggleRaw);
byId("theme").addEventListener("click", toggleTheme);
byId("graphs").addEventListener("click", toggleGraphs);
byId("menu").addEventListener("click", () => toggleSidebar());
