// An element stays if each filter that is set equals its data attribute, where it has one.
const form = document.querySelector("form");
const filters = [...form.querySelectorAll("select")];

function apply() {
  const text = form.elements.text.value.toLowerCase();
  const fits = (element) => filters.every(({ name, value }) => !value || (element.dataset[name] ?? value) === value);
  for (const element of document.querySelectorAll(filters.map(({ name }) => `[data-${name}]`).join())) {
    element.hidden = !fits(element);
  }
  const searched = [...document.querySelectorAll(".searched")];
  for (const element of searched) {
    element.hidden = !fits(element) || !element.textContent.toLowerCase().includes(text);
  }
  form.querySelector("output").value = `${searched.filter((element) => !element.hidden).length} of ${searched.length}`;
}

form.addEventListener("input", apply);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => setTimeout(apply));
for (const link of document.querySelectorAll("td a")) {
  link.addEventListener("click", () => {
    form.elements.app.value = link.closest("tr").dataset.app;
    form.elements.round.value = link.closest("td").dataset.round;
    apply();
  });
}
apply();
