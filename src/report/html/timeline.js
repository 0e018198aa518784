const views = [...document.querySelectorAll(".pane")].map((pane) => new TreeView(pane));

function showStep() {
  const number = Number(document.querySelector(".steps :checked")?.value);
  document.querySelectorAll(".step").forEach((section, index) => (section.hidden = index !== number));
  views.forEach((view, side) => {
    const pane = DATA.steps[number]?.[side];
    view.show(DATA.trees[pane?.tree], pane?.marks);
  });
}

document.querySelector(".steps").addEventListener("change", showStep);
showStep();
