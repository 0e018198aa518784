// One tree as a list and as a drawing. Only the rows in view are in the document, and all text is set as text.
const DATA = JSON.parse(document.getElementById("data").textContent);
const ROW_HEIGHT = 24;
const MAX_CAPTIONS = 300;
const MAX_MARKS = 500;
const SIGNS = { target: "●", candidate: "○", added: "+", removed: "−", changed: "~" };

function make(tag, attributes = {}, ...children) {
  const isDrawn = ["svg", "rect", "path", "text", "image"].includes(tag);
  const element = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function nodesOf(tree) {
  const open = [];
  return (tree.nodes ??= tree.rows.map((row, id) => {
    const [depth, role, label, identifier, value, states, bounds] = DATA.pool[row];
    const parent = open[depth - 1];
    const node = { id, role, label, identifier, value, states, bounds, parent, count: 0, index: parent ? parent.count++ : 0 };
    node.window = depth > 1 ? parent.window : node;
    node.isHidden = states.includes("hidden");
    node.isPlain = node.isHidden || states.includes("layout");
    node.text = [role, label, identifier, value, ...states].join(" ").toLowerCase();
    return (open[depth] = node);
  }));
}

const pathOf = (node) => (node.parent?.parent ? `${pathOf(node.parent)}/` : "") + node.index;

class TreeView {
  constructor(root, onSelect = () => {}) {
    Object.assign(this, { root, onSelect, nodes: [], rows: [], closed: new Set(), marks: new Map() });
    this.name = root.id;
    this.figure = make("div", { class: "drawing" });
    this.search = make("input", { type: "search", placeholder: "Search", "aria-label": "Search the elements" });
    this.all = make("input", { type: "checkbox" });
    this.status = make("output", { class: "quiet" });
    this.content = make("div");
    this.list = make("div", { class: "tree", role: "tree", tabindex: 0, "aria-label": "Elements" }, this.content);
    const bar = make("div", { class: "bar" }, this.search, make("label", {}, this.all, " hidden and layout"), this.status);
    root.append(this.figure, make("div", {}, bar, this.list));
    bar.addEventListener("input", () => this.refresh(true));
    this.search.addEventListener("keydown", (event) => {
      if (["Enter", "ArrowDown"].includes(event.key)) {
        event.preventDefault();
        this.list.focus();
      }
    });
    this.list.addEventListener("scroll", () => this.paint());
    this.list.addEventListener("keydown", (event) => this.press(event));
    this.list.addEventListener("click", (event) => this.select(this.nodes[event.target.closest("[role=treeitem]")?.dataset.id]));
    this.figure.addEventListener("click", (event) => this.selectAt(event));
  }

  show(tree, marks = []) {
    Object.assign(this, { tree, nodes: tree ? nodesOf(tree) : [], marks: new Map(), drawn: undefined, current: undefined });
    this.closed.clear();
    for (const [id, mark] of marks) this.marks.set(id, [...new Set([...(this.marks.get(id) ?? []), mark])]);
    this.refresh(false);
    this.select(this.rows.find((node) => node.id === marks[0]?.[0]) ?? this.rows.find((node) => this.marks.has(node.id)) ?? this.rows[0]);
    if (!this.current) this.figure.replaceChildren(make("p", { class: "quiet" }, "The app was not read at this point."));
  }

  // A search covers hidden elements too, and ignores what is collapsed.
  refresh(isNewSearch) {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const isSought = (node) => this.marks.get(node.id)?.some((mark) => ["target", "candidate"].includes(mark));
    const fits = (node) => (words.length ? words.every((word) => node.text.includes(word)) : this.all.checked || !node.isPlain || isSought(node));
    for (const node of this.nodes) {
      const above = node.parent?.isListed ? node.parent : node.parent?.above;
      const isFolded = Boolean(node.parent?.isFolded) || (!words.length && this.closed.has(node.parent));
      Object.assign(node, { above, isFolded, isListed: fits(node), hasRows: false, level: above && !words.length ? above.level + 1 : 0 });
      if (node.isListed && above && !words.length) above.hasRows = true;
    }
    this.rows = this.nodes.filter((node) => node.isListed && !node.isFolded);
    this.content.style.height = `${this.rows.length * ROW_HEIGHT}px`;
    this.status.value = `${this.rows.length} of ${this.nodes.length}${this.tree?.is_partial ? "; only what the call read" : ""}`;
    if (isNewSearch) this.select(this.rows.includes(this.current) ? this.current : this.rows[0]);
    this.paint();
  }

  paint() {
    const first = Math.max(0, Math.floor(this.list.scrollTop / ROW_HEIGHT) - 5);
    const shown = this.rows.slice(first, first + Math.ceil(this.list.clientHeight / ROW_HEIGHT) + 10);
    this.content.replaceChildren(...shown.map((node, offset) => this.row(node, first + offset)));
  }

  row(node, position) {
    const marks = this.marks.get(node.id) ?? [];
    const states = node.states.filter((state) => state !== "layout");
    const notes = [node.identifier && `#${node.identifier}`, node.value !== node.label && node.value && `= ${node.value}`, ...states];
    const attributes = { role: "treeitem", id: `${this.name}-${node.id}`, "data-id": node.id, class: marks.join(" "), "aria-level": node.level + 1, "aria-selected": node === this.current };
    if (node.hasRows) attributes["aria-expanded"] = !this.closed.has(node);
    const row = make("div", attributes, make("i", {}, SIGNS[marks[0]] ?? ""), make("small", {}, node.role), " ", make("bdi", {}, node.label), " ");
    row.append(make("small", {}, make("bdi", {}, notes.filter(Boolean).join(" · "))), " ", make("b", {}, marks.join(", ")));
    Object.assign(row.style, { top: `${position * ROW_HEIGHT}px`, paddingLeft: `${Math.min(node.level, 20) * 12}px` });
    return row;
  }

  select(node) {
    if (!node) return;
    this.current = node;
    const top = this.rows.indexOf(node) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.list;
    if (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight) this.list.scrollTop = top - clientHeight / 2;
    this.list.setAttribute("aria-activedescendant", `${this.name}-${node.id}`);
    this.paint();
    if (this.drawn !== node.window) this.draw(node.window);
    const [x, y, width, height] = (node !== node.window && !node.isHidden && node.bounds) || [0, 0, 0, 0];
    this.figure.querySelector(".current")?.replaceWith(make("rect", { class: "current", x, y, width, height }));
    this.onSelect(node);
  }

  press(event) {
    const node = this.current;
    const at = this.rows.indexOf(node);
    const page = Math.floor(this.list.clientHeight / ROW_HEIGHT);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + page, PageUp: at - page, Home: 0, End: Infinity }[event.key];
    const isMarked = (other) => this.marks.has(other.id);
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (to !== undefined) this.select(this.rows[Math.max(0, Math.min(to, this.rows.length - 1))]);
    else if (event.key === "ArrowLeft" && node?.hasRows && !this.closed.has(node)) this.closed.add(node), this.refresh(false);
    else if (event.key === "ArrowLeft") this.select(node?.above);
    else if (event.key === "ArrowRight") this.closed.delete(node), this.refresh(false);
    else if (event.key === "n") this.select(this.rows.slice(at + 1).find(isMarked) ?? this.rows.find(isMarked));
    else if (event.key === "/") this.search.focus();
    else return;
    event.preventDefault();
  }

  // A window's own bounds may be on the screen, and those of its content always count from its corner.
  draw(window) {
    this.drawn = window;
    if (!window.bounds) return this.figure.replaceChildren(make("p", { class: "quiet" }, "No bounds were read for this window."));
    const [, , width, height] = window.bounds;
    const isInside = ([x, y, w, h]) => x < width && y < height && x + w > 0 && y + h > 0;
    this.boxes = this.nodes.filter((node) => node.window === window && node !== window && !node.isHidden && node.bounds && isInside(node.bounds));
    const svg = make("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The window, from its elements' bounds" });
    svg.style.maxWidth = `${width}px`;
    const picture = this.tree.pictures[window.id];
    const plain = this.boxes.filter((node) => !node.isPlain);
    if (picture) svg.append(make("image", { href: `data:image/png;base64,${picture}`, width, height }));
    else {
      svg.append(make("rect", { class: "frame", width, height }));
      svg.append(make("path", { d: plain.map(({ bounds: [x, y, w, h] }) => `M${x} ${y}h${w}v${h}h${-w}z`).join("") }));
      // Where one element lies in another, only the inner one's text is drawn.
      const captioned = new Set(plain.filter((node) => (node.value || node.label) && node.bounds[3] < 60).slice(0, MAX_CAPTIONS));
      for (const node of [...captioned]) {
        const holds = ([, y, , h]) => node.bounds[1] >= y && node.bounds[1] < y + h;
        for (let up = node.parent; up; up = up.parent) if (up.bounds && holds(up.bounds)) captioned.delete(up);
      }
      for (const node of captioned) {
        const [x, y, w, h] = node.bounds;
        const text = node.role.startsWith("text ") ? node.value : node.label || node.value;
        svg.append(make("svg", { x, y, width: w, height: h }, make("text", { x: 3, y: h / 2 }, text)));
      }
    }
    for (const node of this.boxes.filter((own) => this.marks.has(own.id)).slice(0, MAX_MARKS)) {
      const [x, y, w, h] = node.bounds;
      svg.append(make("rect", { class: this.marks.get(node.id)[0], x, y, width: w, height: h }));
    }
    svg.append(make("rect", { class: "current" }));
    this.figure.replaceChildren(svg);
  }

  selectAt(event) {
    const matrix = this.figure.querySelector("svg")?.getScreenCTM();
    if (!matrix) return;
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(matrix.inverse());
    const holds = ({ isListed, isFolded, bounds: [left, top, w, h] }) => isListed && !isFolded && x >= left && x < left + w && y >= top && y < top + h;
    const area = ({ bounds }) => bounds[2] * bounds[3];
    this.select(this.boxes.filter(holds).sort((a, b) => area(a) - area(b))[0]);
  }
}
