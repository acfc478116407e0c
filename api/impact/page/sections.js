// Fills in the page's sections.

const data = JSON.parse(document.getElementById("data").textContent);
const { impact } = data;
const show = (id, ...children) => document.getElementById(id).append(...children);

function verdictOf(latency) {
  if (!latency) return "";
  const percent = (ratio) => `${ratio < 1 ? "−" : "+"}${Math.abs(100 * ratio - 100).toFixed(1)}%`;
  const interval = `(${percent(latency.ratio_low)} to ${percent(latency.ratio_high)})`;
  return `${latency.verdict === "no difference" ? latency.verdict : percent(latency.ratio)} ${interval}`;
}

function showSummary() {
  const { latency, payback_runs: payback } = impact.best;
  const [first, last] = [impact.added[0], impact.left_out[0]];
  const card = (value, meaning) => html("div", { class: "figure" }, html("b", {}, value), meaning);
  document.title = `Planish: ${data.title}`;
  show("title", data.title);
  show("summary",
    card(latency.verdict === "faster" ? `${figure(1 / latency.ratio)}× as fast` : "No faster",
         `on ${impact.threads} ${impact.threads > 1 ? "threads" : "thread"}`),
    card(`${duration(latency.before_us)} → ${duration(latency.after_us)}`, "for one run"),
    card(`${figure(first.nodes)} → ${figure(last.nodes)}`, "nodes"),
    card(payback === null ? "Never" : `${figure(payback)} runs`,
         `to pay back ${figure(impact.best.extra_prepare_ms)} ms of preparing`));
  const flags = impact.best.disable_passes.map((pass) => `\n# And --disable-pass ${pass}`);
  show("config", impact.best.config + flags.join(""));
}

// Levels follow from the ratios, since the machine's speed drifts between comparisons.
function showWaterfall() {
  const steps = impact.added.filter((row) => row.latency);
  const levels = [impact.best.latency.before_us];
  for (const { latency } of steps) {
    levels.push(levels.at(-1) * (latency.verdict === "no difference" ? 1 : latency.ratio));
  }
  const share = (i) => levels[i] / Math.max(...levels);
  const kindOf = ({ verdict }) => (verdict === "no difference" ? "none" : verdict);
  const idle = impact.added.slice(1).filter((row) => !row.latency).map((row) => row.name);
  show("waterfall", table(["Pass", "Nodes", "", "Time", "Change (99% interval)"], [
    ["as written", figure(impact.added[0].nodes), bar(0, share(0)), duration(levels[0]), ""],
    ...steps.map((row, i) => [row.name, figure(row.nodes),
      bar(share(i), share(i + 1), kindOf(row.latency)), duration(levels[i + 1]), verdictOf(row.latency)]),
    ["all passes", figure(impact.added.at(-1).nodes), bar(0, share(steps.length)),
      duration(levels.at(-1)), ""],
  ]), html("p", {}, idle.length ? `Found nothing to do: ${idle.join(", ")}.` : ""));
}

function showTables() {
  const headings = ["", "Nodes", "Constants", "Peak", "Optimize", "Compile", "Time", "Change", "Outputs"];
  const cells = (row) => [row.name, figure(row.nodes), size(row.constant_bytes), size(row.peak_bytes),
    duration(row.optimize_ms * 1e3), duration(row.compile_ms * 1e3),
    row.latency ? duration(row.latency.after_us) : "", verdictOf(row.latency),
    row.output_change === null ? "differ" : row.output_change.toPrecision(2)];
  const parts = { "Added in turn": impact.added, "Left out": impact.left_out, "JIT levels": impact.jit_levels };
  for (const [heading, rows] of Object.entries(parts)) {
    show("tables", html("h3", {}, heading),
         table(headings, rows.filter((row, i) => i === 0 || row.latency).map(cells)));
  }
}

// The error's axis is logarithmic, so float32 is a line and not a point.
function showPrecisions() {
  if (!impact.precisions.length) return show("precisions", html("p", {}, "No narrow precision applies."));
  const points = impact.precisions.filter((row) => row.error > 0)
    .map((row) => ({ name: row.name, decade: Math.log10(row.error), speed: 1 / row.latency.ratio }));
  const first = Math.floor(Math.min(-4, ...points.map((point) => point.decade)));
  const last = Math.ceil(Math.max(0, ...points.map((point) => point.decade)));
  const top = Math.ceil(Math.max(2, ...points.map((point) => point.speed)));
  const x = (decade) => 40 + (480 * (decade - first)) / (last - first);
  const y = (speed) => 200 - (180 * speed) / top;
  const range = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => from + i);
  const label = (left, baseline, text) => svg("text", { x: left, y: baseline, class: "faint" }, text);
  show("precisions",
    html("p", {}, "Speed as a multiple of float32's, against the outputs' relative 2-norm error on these inputs."),
    html("div", { class: "scroller" }, svg("svg", { width: 600, height: 225 },
      range(0, top).flatMap((speed) => [label(12, y(speed) + 4, `${speed}×`),
        svg("line", { x1: x(first), x2: x(last), y1: y(speed), y2: y(speed), class: speed === 1 ? "edge" : "rule" })]),
      range(first, last).map((decade) => label(x(decade) - 12, y(0) + 18, `1e${decade}`)),
      label(x(last) + 6, y(1) + 4, "float32"),
      points.flatMap(({ name, decade, speed }) => [svg("circle", { cx: x(decade), cy: y(speed), r: 5 }),
        svg("text", { x: x(decade) + 9, y: y(speed) + 4 }, name)]))),
    table(["Precision", "Error", "Time", "Change (99% interval)"], impact.precisions.map((row) => [row.name,
      row.error === null ? "differ" : row.error.toPrecision(2), duration(row.latency.after_us), verdictOf(row.latency)])));
}

function showKernels() {
  const total = data.kernels.reduce((sum, kernel) => sum + kernel.ms, 0);
  show("kernels",
    html("p", {}, `This machine reaches ${figure(data.peak_gflops)} GFLOP/s, and reads memory at ` +
      `${figure(data.peak_gb_per_s)} GB/s. Those are the full bars; a kernel that works in cache can move more.`),
    table(["Node", "Op", "Time", "Share", "GFLOP/s", "", "GB/s", ""],
      data.kernels.slice(0, 15).map((kernel) => [wrapping(kernel.name), kernel.op,
        duration((kernel.ms * 1e3) / data.runs), `${((100 * kernel.ms) / total).toFixed(1)}%`,
        figure(kernel.gflops_per_s), bar(0, kernel.gflops_per_s / data.peak_gflops),
        figure(kernel.gb_per_s), bar(0, kernel.gb_per_s / data.peak_gb_per_s)])));
}

function showTimeline() {
  const { events, all } = data.timeline;
  if (!events.length) return show("timeline", html("p", {}, "The run has no steps."));
  const start = Math.min(...events.map((event) => event.start));
  const length = Math.max(...events.map((event) => event.end)) - start;
  const laneOf = (event) => event.thread * 1000 + event.depth;
  const lanes = [...new Set(events.map(laneOf))].sort((a, b) => a - b);
  const canvas = html("div", { class: "scroller" });
  const draw = (zoom) => {
    const width = (document.getElementById("timeline").clientWidth - 70) * zoom;
    const x = (time) => 64 + ((time - start) / length) * width;
    const box = (event) => {
      const [left, wide, y] = [x(event.start), x(event.end) - x(event.start), lanes.indexOf(laneOf(event)) * 24];
      return [svg("rect", { x: left, y, width: Math.max(wide - 0.3, 0.4), height: 22, fill: colourOf(event.op) },
                  svg("title", {}, `${event.name}\n${event.op}, ${duration((event.end - event.start) / 1e3)}`)),
              wide > 45 ? svg("text", { x: left + 3, y: y + 15 }, shorten(event.name, Math.floor(wide / 7))) : ""];
    };
    canvas.replaceChildren(svg("svg", { width: width + 66, height: lanes.length * 24 },
      lanes.map((lane, i) => svg("text", { y: i * 24 + 15, class: "faint" }, `thread ${Math.floor(lane / 1000)}`)),
      events.flatMap(box)));
  };
  const shown = events.length < all ? `the longest ${events.length} of ${all}` : String(all);
  show("timeline", html("p", {}, `${duration(length / 1e3)}, in ${shown} events, coloured by op. Zoom: `,
    html("input", { type: "range", min: 0, max: 7, value: 0, "aria-label": "Zoom",
                    oninput: (event) => draw(2 ** event.target.value) })), canvas);
  draw(1);
}

function showDeclined() {
  const MOST = 200;
  const passes = [...new Set(impact.declined.map((each) => each.pass))];
  if (!passes.length) show("declined", html("p", {}, "Nothing."));
  for (const pass of passes) {
    const reasons = impact.declined.filter((each) => each.pass === pass);
    show("declined", html("details", reasons.length <= 5 ? { open: "" } : {},
      html("summary", {}, `${pass}: ${reasons.length}`),
      table([], reasons.slice(0, MOST).map((each) => [wrapping(each.reason)])),
      html("p", {}, reasons.length > MOST ? `And ${reasons.length - MOST} more, which --json lists.` : "")));
  }
}

showSummary();
showWaterfall();
showTables();
showPrecisions();
showKernels();
showTimeline();
showGraph(document.getElementById("before"), "As written", data.before);
showGraph(document.getElementById("after"), "After all passes", data.after);
showDeclined();
