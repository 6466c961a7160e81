
"use strict";
const FIRST_ROWS = 200; // laying out thousands at once is slow
const byId = (id) => document.getElementById(id);
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const body = byId("students").tBodies[0];
const students = [...body.rows].map((row) => {
  const cells = [...row.cells].map((cell) => cell.textContent.trim());
  const { submission, score, lost, causes } = row.dataset;
  const text = plain([cells[0], cells[2], cells[3], submission].join(" "));
  return { row, cells, text, score: parseFloat(score), lost: lost.split(" "), causes: causes.split(" ") };
});

function show(most = FIRST_ROWS) {
  const words = plain(byId("search").value).split(/\s+/);
  const [least, below, part, mistake] = ["least", "below", "part", "mistake"].map((id) => byId(id).value);
  const matching = students.filter((student) =>
    words.every((word) => student.text.includes(word)) &&
    (least === "" || student.score >= Number(least)) &&
    (below === "" || student.score < Number(below)) &&
    (part === "" || student.lost.includes(part)) &&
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

byId("filters").addEventListener("input", () => show());
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("all").addEventListener("click", () => show(Infinity));
document.querySelectorAll("[data-cause]").forEach((button) => button.addEventListener("click", () => {
  byId("filters").reset();
  byId("mistake").value = button.dataset.cause;
  show();
  byId("mistake").focus();
}));
show();
