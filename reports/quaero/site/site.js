// A page's choices live in its address, so that a link, a reload and "back" keep them.
const readAddress = () => new URLSearchParams(location.hash.slice(1));

function changeAddress(address, changes) {
  const choices = new URLSearchParams(address.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value) choices.set(name, value);
    else choices.delete(name);
  }
  address.hash = choices;
  return address;
}

function writeAddress(changes) {
  history.replaceState(null, "", changeAddress(new URL(location), changes));
  updateLinks();
}

// Links that leave the board carry its view and its order along, for "← Leaderboard" to restore.
function updateLinks() {
  const address = readAddress();
  const view = document.querySelector("[data-view]")?.dataset.view ?? address.get("view");
  const order = Object.fromEntries(["sort", "types", "given-sort"].map((name) => [name, address.get(name)]));
  for (const link of document.querySelectorAll("[data-keep]")) changeAddress(link, { view, ...order });
  for (const link of document.querySelectorAll("[data-keep-order]")) changeAddress(link, order);
  for (const link of document.querySelectorAll("[data-back]")) {
    // Only the plain name of a page is taken from the address.
    if (/^([a-z0-9-]+\/)*[a-z0-9-]+$/.test(view ?? "")) link.href = `${link.dataset.back}${view}.html`;
    changeAddress(link, order);
  }
}
updateLinks();

// Strings among the children become text, never markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Sorts a table by the column that the address names. A leading "-" means downwards.
function makeSortable(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  const heads = [...table.tHead.rows[0].cells];
  const names = heads.map((head) => head.firstChild.textContent.trim());
  // A heading may repeat, as "extra TP" does, and then its place tells the columns apart.
  const keys = names.map((name, column) => (names.indexOf(name) === column ? name : `${name} ${column}`));

  function sort(column, ascends) {
    const text = (row) => row.cells[column].textContent;
    const number = (row) => parseFloat(text(row).replaceAll(",", "").replace(/^–/, "-1")) || 0;
    const compare = heads[column].matches(".name")
      ? (a, b) => text(a).localeCompare(text(b), undefined, { numeric: true })
      : (a, b) => number(a) - number(b);
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[column].setAttribute("aria-sort", ascends ? "ascending" : "descending");
    // Rows that show the same figure keep the order of their unrounded scores.
    body.append(...[...rows].sort((a, b) => (ascends ? compare(a, b) : compare(b, a))));
    markCutColumns();
  }

  function sortByAddress() {
    const [, sign, key] = /^(-?)(.*)/.exec(readAddress().get(table.dataset.sort) ?? "");
    if (keys.includes(key)) sort(keys.indexOf(key), !sign);
  }

  heads.forEach((head, column) => {
    const onclick = () => {
      const was = head.getAttribute("aria-sort");
      const ascends = was ? was === "descending" : head.matches(".name, [data-ascends]");
      sort(column, ascends);
      writeAddress({ [table.dataset.sort]: (ascends ? "" : "-") + keys[column] });
    };
    head.append(make("button", { onclick }, ...head.childNodes));
  });
  addEventListener("hashchange", sortByAddress);
  sortByAddress();
}

// In a table that scrolls sideways, a column that is partly out of sight is blanked, so that 166
// is never read as 16.
function markCutColumns() {
  for (const box of document.querySelectorAll(".scroll")) {
    const table = box.querySelector("table");
    const heads = [...table.tHead.rows[0].cells];
    const pinned = table.querySelector("thead .name");
    const continues = box.scrollLeft + box.clientWidth < box.scrollWidth - 1;
    const left = pinned.getBoundingClientRect().right;
    const right = box.getBoundingClientRect().right - (continues ? 14 : -2);
    const cuts = heads.map((head, column) => {
      const edges = head.getBoundingClientRect();
      const isCovered = column > pinned.cellIndex ? edges.left < left - 6 : box.scrollLeft > 6;
      return head !== pinned && edges.width < right - left && (isCovered || edges.right > right);
    });
    box.parentNode.classList.toggle("continues", continues);
    box.style.scrollPaddingLeft = pinned.offsetWidth + 12 + "px";
    for (const row of table.rows) {
      for (const cell of row.cells) cell.classList.toggle("cut", cell.colSpan === 1 && cuts[cell.cellIndex]);
    }
  }
}

document.querySelectorAll("table[data-sort]").forEach(makeSortable);
for (const event of ["load", "resize", "scroll", "toggle"]) addEventListener(event, markCutColumns, true);
// Browsers leave a focused cell where it is if any of it shows, even under the pinned column.
addEventListener("focusin", ({ target }) => {
  if (target.matches(":focus-visible")) target.closest("th, td")?.scrollIntoView({ block: "nearest", inline: "nearest" });
});
