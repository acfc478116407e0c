// The parts that both kinds of report have.

const data = JSON.parse(document.getElementById("data").textContent);
const { report } = data;

const CHANGE = "Change (99% interval)";
const COST_HEADINGS = ["Nodes", "Constants", "Peak", "Optimize", "Compile"];

const note = (...children) => html("p", {}, children);
const card = (value, meaning) => html("div", { class: "figure" }, html("b", {}, value), meaning);
const errorOf = (error) => (error === null ? "differ" : error === 0 ? "0" : error.toPrecision(2));
const differs = ({ verdict }) => verdict === "faster" || verdict === "slower";

function section(id, heading, ...children) {
  return document.body.appendChild(html("section", { id }, html("h2", {}, heading), ...children));
}

function changeOf(latency) {
  if (!latency) return "";
  const signed = (ratio) => `${ratio < 1 ? "−" : "+"}${Math.abs(100 * ratio - 100).toFixed(1)}%`;
  const interval = `(${signed(latency.ratio_low)} to ${signed(latency.ratio_high)})`;
  return `${differs(latency) ? signed(latency.ratio) : latency.verdict} ${interval}`;
}

function costsOf(costs) {
  return [figure(costs.nodes), size(costs.constant_bytes), size(costs.peak_bytes),
    duration(costs.optimize_ms * 1e3), duration(costs.compile_ms * 1e3)];
}

function showHeader(findings, cards) {
  const describe = ({ name, dtype, shape, generated }) =>
    `${name} ${dtype}[${shape}]${generated ? " (generated)" : ""}`;
  document.title = `Planish: ${data.title}`;
  document.body.append(html("header", {},
    html("h1", {}, data.title),
    html("p", { id: "inputs" }, `Inputs: ${report.inputs.map(describe).join(", ") || "none"}`),
    html("div", { id: "verdict", class: `verdict ${report.verdict.replace(" ", "-")}` }, report.summary),
    report.warnings.map((warning) => html("div", { class: "verdict warning" }, warning)),
    html("ol", { id: "findings" },
      findings.map(({ problem, remedy }) => html("li", {}, html("b", {}, problem), " ", remedy))),
    html("div", { id: "summary" }, cards)));
}

// Each side is a heading, the nodes, and the kernels whose time colours them.
function showGraphs(before, after) {
  const places = ["before", "after"].map((id) => html("div", { id }));
  section("graphs", "The graph",
    note("It opens where the time goes. Click a scope to open it, and a node to see what it reads. " +
      "Each colour is a compiled cluster."),
    html("div", { class: "pair" }, places));
  showGraph(places[0], ...before);
  showGraph(places[1], ...after);
}
