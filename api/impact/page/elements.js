// Building blocks. A string only ever becomes a text node, so no name from a model is markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const link = (text, onclick) => html("button", { class: "link", onclick }, text);
const wrapping = (text) => html("td", { class: "wrap" }, text);

function table(headings, rows) {
  const cell = (content) => (content.tagName === "TD" ? content : html("td", {}, content));
  return html("div", { class: "scroller" }, html("table", {},
    html("tr", {}, headings.map((text) => html("th", {}, text))),
    rows.map((row) => html("tr", {}, row.map(cell)))));
}

// From one share of the track to another.
function bar(from, to, kind = "") {
  const [left, right] = [Math.min(from, to), Math.max(from, to)].map((x) => 100 * Math.min(x, 1));
  return html("div", { class: "track" },
    html("div", { class: `bar ${kind}`, style: `left: ${left}%; width: ${right - left}%` }));
}

function colourOf(text) {
  let hash = 7;
  for (const character of text) hash = (hash * 31 + character.codePointAt(0)) % 9973;
  return `hsl(${(hash * 137.5) % 360} 60% 84%)`;
}

const figure = (x) => (x >= 100 ? Math.round(x).toLocaleString("en") : String(+x.toPrecision(3)));
const duration = (us) => (us < 1e3 ? `${figure(us)} µs` : `${figure(us / 1e3)} ms`);
const size = (bytes) => (bytes < 1e6 ? `${figure(bytes / 1e3)} kB` : `${figure(bytes / 1e6)} MB`);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const shorten = (text, most) => (text.length > most ? `…${text.slice(1 - most)}` : text);
