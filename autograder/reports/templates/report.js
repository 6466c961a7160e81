
"use strict";
const FIRST_ROWS = 200; // laying out thousands at once is slow
const byId = (id) => document.getElementById(id);
const plain = (text) => text.normalize("NFKD").replace(/[\p{M}'\u2018\u2019\u02BC`]/gu, "").toLowerCase();
const body = byId("students").tBodies[0];
const students = [...body.rows].map((row) => {
  const cells = [...row.cells].map((cell) => cell.textContent.trim());
  const { submission, score, lost, causes, flags } = row.dataset;
  const text = plain([cells[0], ...cells.slice(-2), submission].join(" "));
  return { row, cells, text, score: parseFloat(score), lost: lost.split(" "), causes: causes.split(" "), flags: flags.split(",") };
});

function show(most = FIRST_ROWS) {
  const words = plain(byId("search").value).split(/[\s,]+/);
  const [least, below, part, mistake, flag] = ["least", "below", "part", "mistake", "flag"].map((id) => byId(id).value);
  const matching = students.filter((student) =>
    words.every((word) => student.text.includes(word)) &&
    (least === "" || student.score >= Number(least)) &&
    (below === "" || student.score < Number(below)) &&
    (part === "" || student.lost.includes(part)) &&
    (flag === "" || student.flags.includes(flag)) &&
    (mistake === "" || student.causes.includes(mistake)));
  const rows = matching.slice(0, most).map((student) => student.row);
  rows.forEach((row) => { row.hidden = false; });
  body.replaceChildren(...rows);
  const cut = rows.length < matching.length;
  byId("shown").textContent = `${matching.length} of ${students.length} students` + (cut ? `, the first ${most} shown` : "");
  byId("all").hidden = !cut;
}

const headings = [...byId("students").tHead.rows[0].cells];
const collator = new Intl.Collator(undefined, { numeric: true });
headings.forEach((heading, column) => heading.firstElementChild.addEventListener("click", () => {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const number = (student) => { const value = parseFloat(student.cells[column]); return Number.isNaN(value) ? -1 : value; };
  students.sort((one, other) => sign * (heading.classList.contains("number")
    ? number(one) - number(other) : collator.compare(one.cells[column], other.cells[column])));
  show();
}));

function showOnly(id, value) {
  byId("filters").reset();
  byId(id).value = value;
  show();
  byId(id).focus();
}

byId("filters").addEventListener("input", () => show());
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("search").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && body.rows.length === 1) body.querySelector("a").click();
});
byId("all").addEventListener("click", () => show(Infinity));
byId("clear").addEventListener("click", () => showOnly("search", ""));
document.querySelectorAll("[data-cause]").forEach((button) => button.addEventListener("click", () => showOnly("mistake", button.dataset.cause)));
document.querySelectorAll("[data-flag]").forEach((button) => button.addEventListener("click", () => showOnly("flag", button.dataset.flag)));
// After Back, a browser puts the filters' values back only once the page has been shown.
addEventListener("pageshow", () => setTimeout(show));
show();
