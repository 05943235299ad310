// Search, filters and sorting for the tables of delta.html. The rows are in the page, and this only arranges them.
"use strict";

const search = document.querySelector("#search");
const collator = new Intl.Collator("en", { numeric: true });

class Table {
  constructor(section) {
    this.section = section;
    this.body = section.querySelector("tbody");
    this.more = section.querySelector(".more");
    this.filters = [...section.querySelectorAll("select")];
    // Laying out thousands of rows takes seconds, so all but the first wait in a template.
    this.rows = [...this.body.rows, ...section.querySelector("template").content.children];
    this.words = new Map(this.rows.map((row) => [row, row.dataset.words.toLowerCase()]));
    this.firstLimit = this.body.rows.length;
    this.limit = this.firstLimit;

    for (const button of section.querySelectorAll("th button")) {
      button.addEventListener("click", () => this.sortBy(button.parentElement));
    }
    for (const filter of this.filters) {
      filter.addEventListener("change", () => this.drawFromTop());
    }
    this.more.addEventListener("click", () => this.showMore());
  }

  sortBy(header) {
    const isFigure = header.classList.contains("figure");
    // The first click puts names from A to Z, and the largest figure first. The next one turns the order round.
    let isAscending = !isFigure;
    if (header.ariaSort) isAscending = header.ariaSort === "descending";
    for (const other of header.parentElement.cells) other.ariaSort = null;
    header.ariaSort = isAscending ? "ascending" : "descending";

    const keys = new Map(this.rows.map((row) => [row, row.cells[header.cellIndex].dataset.sort]));
    const compare = isFigure ? (a, b) => Number(a) - Number(b) : collator.compare;
    const direction = isAscending ? 1 : -1;
    this.rows.sort((a, b) => direction * compare(keys.get(a), keys.get(b)));
    this.drawFromTop();
  }

  matchingRows() {
    const terms = search.value.toLowerCase().split(/\s+/);
    const tags = this.filters.map((filter) => filter.value).filter(Boolean);
    return this.rows.filter((row) => {
      const hasTerms = terms.every((term) => this.words.get(row).includes(term));
      return hasTerms && tags.every((tag) => row.classList.contains(tag));
    });
  }

  showMore() {
    const firstNew = this.limit;
    this.limit += Number(this.more.dataset.step);
    this.draw();
    // The button may be gone now, and the keyboard must not lose its place.
    this.body.rows[firstNew].querySelector("summary")?.focus();
  }

  drawFromTop() {
    this.limit = this.firstLimit;
    this.draw();
  }

  draw() {
    const matching = this.matchingRows();
    this.body.replaceChildren(...matching.slice(0, this.limit));
    const hidden = matching.length - this.body.rows.length;
    const step = Math.min(hidden, Number(this.more.dataset.step));
    this.more.hidden = hidden === 0;
    this.more.textContent = step < hidden ? `Show ${number(step)} more of ${number(hidden)}` : `Show ${number(step)} more`;
    this.section.querySelector(".none").hidden = matching.length > 0;

    let count = number(this.rows.length);
    if (matching.length < this.rows.length) count = `${number(matching.length)} of ${count}`;
    for (const place of document.querySelectorAll(`[data-count="${this.section.id}"]`)) place.textContent = count;
  }
}

function number(value) {
  return value.toLocaleString("en");
}

const tables = [...document.querySelectorAll("section.listed")].map((section) => new Table(section));

function drawAll() {
  for (const table of tables) table.drawFromTop();
}

search.addEventListener("input", drawAll);
// On going back to the page, the browser fills in the search and the filters again, without an input event.
window.addEventListener("pageshow", drawAll);
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  search.focus();
  search.select();
});
