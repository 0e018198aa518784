const view = new TreeView(document.getElementById("all"), (node) => {
  const [role, label, identifier, value] = [node.role, node.label, node.identifier, node.value];
  const facts = { role, label, identifier, value, states: node.states.join(", "), bounds: node.bounds?.join(", ") };
  facts["for its anchor, run"] = node.parent && `${DATA.command} --at ${pathOf(node)}`;
  const parts = Object.entries(facts).filter(([, text]) => text);
  document.querySelector("dl").replaceChildren(...parts.flatMap(([name, text]) => [make("dt", {}, name), make("dd", {}, make("bdi", {}, text))]));
});
view.show(DATA.trees[0]);
view.search.focus();
