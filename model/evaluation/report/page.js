const PAGE = 50;
const form = document.getElementById("filter");
const more = document.getElementById("more");
const errors = [...document.querySelectorAll("#error-list li")].map((item) => {
  const line = item.querySelector(".gold [dir]").cloneNode(true);
  line.querySelectorAll("small").forEach((label) => label.remove());
  const labels = JSON.parse(item.dataset.labels);
  return { item, labels, kind: item.dataset.kind, text: line.textContent.toLowerCase() };
});
let limit = PAGE;

function update() {
  const { kind, label, words } = Object.fromEntries(new FormData(form));
  const sought = words.trim().toLowerCase();
  let matches = 0;
  for (const error of errors) {
    const fits =
      (!kind || error.kind === kind) && (!label || error.labels.includes(label)) && error.text.includes(sought);
    error.item.hidden = !fits || ++matches > limit;
  }
  document.getElementById("shown").value = matches
    ? `Showing ${Math.min(matches, limit)} of ${matches}.`
    : "No errors to show.";
  more.hidden = matches <= limit;
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  limit = PAGE;
  update();
});
more.addEventListener("click", () => {
  limit *= 2;
  update();
});
update();
