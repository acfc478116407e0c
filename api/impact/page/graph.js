// Shows a graph one name scope at a time, so that its size does not matter.

const MAX_BOXES = 80;
const BOX = { width: 150, height: 36, gapX: 12, gapY: 22 };

// A folder has `children`, and a leaf has `node`. Both know the nodes within them.
function makeTree(nodes) {
  const folder = (label) => ({ label, children: [], folders: new Map() });
  const root = folder("all");
  for (const node of nodes) {
    const scopes = node.name.split("/");
    const label = scopes.pop();
    if (node.function) scopes.unshift(`${node.function}()`);
    let parent = root;
    for (const scope of scopes) {
      if (!parent.folders.has(scope)) {
        parent.folders.set(scope, folder(scope));
        parent.children.push(parent.folders.get(scope));
      }
      parent = parent.folders.get(scope);
    }
    parent.children.push((node.leaf = { label, node }));
  }
  const finish = (item) => {
    while (item !== root && item.children?.length === 1) {
      const [only] = item.children;
      only.label = `${item.label}/${only.label}`;
      item = only;
    }
    if (item.node) return Object.assign(item, { nodes: [item.node], share: item.node.share });
    item.children = item.children.map(finish);
    const scopes = item.children.filter((child) => child.children);
    // A few scopes stay in sight among many single nodes, such as a function's parameters.
    if (item.children.length > MAX_BOXES && scopes.length < MAX_BOXES / 2) {
      item.children = [...inRuns(item.children.filter((child) => child.node)), ...scopes];
    }
    while (item.children.length > MAX_BOXES) item.children = inRuns(item.children);
    return adopt(item);
  };
  return finish(root);
}

function adopt(folder) {
  for (const child of folder.children) child.parent = folder;
  return Object.assign(folder, {
    nodes: folder.children.flatMap((child) => child.nodes),
    share: folder.children.reduce((sum, child) => sum + child.share, 0),
  });
}

// Gives each node its share of the time. Inlining puts the names of calls before a node's own, so a
// node of a function is found by the end of a kernel's name.
function shareOut(kernels, nodes) {
  const byName = new Map(nodes.map((node) => [node.name, Object.assign(node, { share: 0 })]));
  for (const kernel of kernels) {
    const scopes = kernel.name.split("/");
    while (scopes.length && !byName.has(scopes.join("/"))) scopes.shift();
    if (scopes.length) byName.get(scopes.join("/")).share += kernel.share;
  }
}

// The innermost scope that has nearly all of the time, or without a profile, of the nodes.
function whereTheWorkIs(root) {
  const weightOf = (item) => (root.share > 0 ? item.share : item.nodes.length);
  for (let folder = root; ;) {
    const inner = folder.children.find((item) => item.children && weightOf(item) > 0.8 * weightOf(root));
    if (!inner) return folder;
    folder = inner;
  }
}

// Cuts a scope that is too wide to draw into runs of neighbours.
function inRuns(items) {
  const length = MAX_BOXES / 2;
  return Array.from({ length: Math.ceil(items.length / length) }, (_, i) => {
    const children = items.slice(i * length, (i + 1) * length);
    return adopt({ label: `${children[0].label.replace(/ …$/, "")} …`, children });
  });
}

// Each item goes in the row below its lowest source. Returns the edges.
function layOut(items, nodes) {
  const owners = new Map(items.flatMap((item) => item.nodes.map((node) => [node, item])));
  const sources = new Map(items.map((item) => [item, new Set()]));
  for (const [node, item] of owners) {
    for (const input of node.inputs) {
      const source = owners.get(nodes[input]);
      if (source && source !== item) sources.get(item).add(source);
    }
  }
  const rows = new Map();
  const rowOf = (item) => {
    if (!rows.has(item)) {
      rows.set(item, -1); // Scopes may read one another in a circle.
      rows.set(item, 1 + Math.max(-1, ...[...sources.get(item)].map(rowOf)));
    }
    return rows.get(item);
  };
  const widths = [];
  for (const item of items) {
    item.row = rowOf(item);
    item.column = widths[item.row] ?? 0;
    widths[item.row] = item.column + 1;
  }
  const widest = Math.max(1, ...widths.filter(Boolean));
  for (const item of items) {
    item.x = 10 + (item.column + (widest - widths[item.row]) / 2) * (BOX.width + BOX.gapX);
    item.y = 10 + item.row * (BOX.height + BOX.gapY);
  }
  return items.flatMap((item) => [...sources.get(item)].map((source) => [source, item]));
}

function drawEdge([from, to]) {
  const [x1, y1, x2, y2] = [from.x + BOX.width / 2, from.y + BOX.height, to.x + BOX.width / 2, to.y];
  // An edge that skips rows bends around the boxes between.
  const bend = to.row - from.row === 1 ? 0 : BOX.width * 0.85;
  const d = `M${x1},${y1} C${x1 + bend},${y1 + 14} ${x2 + bend},${y2 - 14} ${x2},${y2}`;
  return svg("path", { class: "edge", d });
}

function drawBox(item, isChosen, onclick) {
  const clusters = [...new Set(item.nodes.map((node) => node.cluster))].filter(Boolean);
  const kind = `box ${item.node ? "" : "scope"} ${isChosen ? "chosen" : ""}`;
  return svg("g", { class: kind, transform: `translate(${item.x},${item.y})`, onclick },
    svg("title", {}, [item.label, ...clusters].join("\n")),
    svg("rect", { width: BOX.width, height: BOX.height, rx: item.node ? 3 : 10,
                  fill: clusters.length ? colourOf(clusters[0]) : "#fff" }),
    svg("text", { x: 8, y: 15 }, shorten(item.label, 22)),
    svg("text", { x: 8, y: 29, class: "faint" },
        item.node ? shorten(item.node.op, 16) : `${item.nodes.length} nodes`),
    svg("text", { x: BOX.width - 8, y: 29, class: "share" }, item.share >= 0.005 ? percent(item.share) : ""));
}

function showGraph(place, heading, nodes, kernels) {
  shareOut(kernels, nodes);
  const root = makeTree(nodes);
  const [matches, crumbs, canvas, details] =
    ["matches", "crumbs", "canvas", "details"].map((name) => html("div", { class: name }));

  const choose = (node) => {
    open(node.leaf.parent, node.leaf);
    canvas.scrollTo(node.leaf.x - canvas.clientWidth / 2 + BOX.width / 2, node.leaf.y - 200);
    details.replaceChildren(html("b", {}, node.name),
      html("p", {}, [node.op, node.types, node.cluster].filter(Boolean).join(" · ")),
      ...node.inputs.slice(0, 20).map((i) => link(`← ${nodes[i].name}`, () => choose(nodes[i]))));
  };

  const open = (folder, chosen) => {
    // Constants would hide the structure. A node's details lead to them.
    const works = (item) => item === chosen || item.nodes.some((node) => node.op !== "Const");
    const items = folder.children.some(works) ? folder.children.filter(works) : folder.children;
    const edges = layOut(items, nodes);
    const extent = (axis, margin) => Math.max(0, ...items.map((item) => item[axis])) + margin;
    canvas.replaceChildren(svg("svg", { width: extent("x", BOX.width + 40), height: extent("y", 50) },
      edges.map(drawEdge),
      items.map((item) =>
        drawBox(item, item === chosen, () => (item.node ? choose(item.node) : open(item))))));
    canvas.scrollTo((canvas.scrollWidth - canvas.clientWidth) / 2, 0);
    const path = [];
    for (let each = folder; each; each = each.parent) path.unshift(each);
    crumbs.replaceChildren(...path.flatMap((each) => [link(shorten(each.label, 40), () => open(each)), " / "]));
  };

  const search = (event) => {
    const wanted = event.target.value.toLowerCase();
    const found = nodes.filter((node) =>
      wanted && `${node.name} ${node.op} ${node.cluster}`.toLowerCase().includes(wanted));
    matches.replaceChildren(wanted ? html("p", {}, `${found.length} found`) : "",
      ...found.slice(0, 100).map((node) => link(`${node.name} (${node.op})`, () => choose(node))));
  };

  place.append(html("h3", {}, heading),
    html("input", { type: "search", placeholder: "Find a node, op or cluster", oninput: search }),
    matches, crumbs, canvas, details);
  open(whereTheWorkIs(root));
}
