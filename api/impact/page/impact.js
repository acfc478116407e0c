// The report on one model: what to change, and what each pass bought.

function showVerdict() {
  const { latency, threads, best } = report;
  const speed = latency.verdict === "faster" ? `${figure(1 / latency.ratio)}× as fast` : latency.verdict;
  showHeader(report.findings, [
    card(duration(latency.after_us), `for one run on ${threads} ${threads > 1 ? "threads" : "thread"}`),
    card(speed, `against ${duration(latency.before_us)} as written`),
    card(`${figure(report.added[0].nodes)} → ${figure(report.left_out[0].nodes)}`, "nodes"),
    best.payback_runs === null ? ""
      : card(`${figure(best.payback_runs)} runs`, `repay ${duration(best.extra_prepare_ms * 1e3)} of preparing`),
  ]);
}

function showKernels() {
  const MOST = 10;
  const list = (heading, rows) => {
    const shown = rows.slice(0, MOST).filter((row) => row.share >= 0.001);
    const rest = rows.slice(shown.length).reduce((sum, row) => sum + row.share, 0);
    return table([heading, "Kernels", "Time", "Share", "GFLOP/s", "", "GB/s", ""], [
      ...shown.map((row) => [wrapping(row.op ? `${row.name} (${row.op})` : row.name),
        figure(row.count), duration(row.us), percent(row.share),
        figure(row.gflops_per_s), bar(0, row.gflops_per_s / data.peak_gflops),
        figure(row.gb_per_s), bar(0, row.gb_per_s / data.peak_gb_per_s)]),
      ...(rest ? [[`${rows.length - shown.length} more`, "", duration(rest * report.latency.after_us), percent(rest)]] : []),
    ]);
  };
  const { ops, layers, nodes } = report.kernels;
  section("kernels", "Where the time goes",
    note(`A full bar is what this machine reaches: ${figure(data.peak_gflops)} GFLOP/s, and ` +
      `${figure(data.peak_gb_per_s)} GB/s from memory. A kernel that works in cache can move more.`),
    list("Op", ops), list("Layer", layers),
    html("details", {}, html("summary", {}, "The slowest nodes"), list("Node", nodes)));
}

// Both ends are the headline's times. The steps between follow from their own comparisons, and a
// last one takes up what those do not explain.
function showWaterfall() {
  const { before_us: first, after_us: last } = report.latency;
  const steps = report.added.filter((row) => row.latency);
  const levels = [first];
  for (const { latency } of steps) levels.push(levels.at(-1) * (differs(latency) ? latency.ratio : 1));
  const longest = Math.max(last, ...levels);
  const span = (from, to, kind) => bar(from / longest, to / longest, kind);
  const idle = report.added.slice(1).filter((row) => !row.latency).map((row) => row.name);
  section("waterfall", "What each pass bought",
    note("Each pass is added to those above it. A bar runs from the time before to the time after."),
    table(["Pass", "Nodes", "", CHANGE], [
      ["as written", figure(report.added[0].nodes), span(0, first), duration(first)],
      ...steps.map((row, i) => [row.name, figure(row.nodes),
        span(levels[i], levels[i + 1], differs(row.latency) ? row.latency.verdict : "none"), changeOf(row.latency)]),
      ["not attributed", "", span(levels.at(-1), last, "none"), "noise, and changes too small to tell"],
      ["all passes", figure(report.left_out[0].nodes), span(0, last), duration(last)],
    ]),
    html("details", {}, html("summary", {}, "All figures, with each pass left out and at each JIT level"),
      listRows("Added in turn", report.added), listRows("Left out", report.left_out),
      listRows("JIT level", report.jit_levels),
      note(idle.length ? `Found nothing to do: ${idle.join(", ")}.` : "")));
}

function listRows(heading, rows) {
  return table([heading, ...COST_HEADINGS, "Outputs", CHANGE],
    rows.filter((row, i) => i === 0 || row.latency)
      .map((row) => [row.name, ...costsOf(row), errorOf(row.output_change), changeOf(row.latency)]));
}

// The error's axis is logarithmic, so float32 is a line and not a point.
function showPrecisions() {
  if (!report.precisions.length) return;
  const points = report.precisions.filter((row) => row.error > 0)
    .map((row) => ({ name: row.name, decade: Math.log10(row.error), speed: 1 / row.latency.ratio }));
  const first = Math.floor(Math.min(-4, ...points.map((point) => point.decade)));
  const last = Math.ceil(Math.max(0, ...points.map((point) => point.decade)));
  const top = Math.ceil(Math.max(2, ...points.map((point) => point.speed)));
  const x = (decade) => 40 + (480 * (decade - first)) / (last - first);
  const y = (speed) => 200 - (180 * speed) / top;
  const range = (from, to) => Array.from({ length: to - from + 1 }, (_, i) => from + i);
  const label = (left, baseline, text) => svg("text", { x: left, y: baseline, class: "faint" }, text);
  section("precisions", "Speed against error",
    note("Speed as a multiple of float32's, against the outputs' relative 2-norm error on these inputs."),
    html("div", { class: "scroller" }, svg("svg", { width: 600, height: 225 },
      range(0, top).flatMap((speed) => [label(12, y(speed) + 4, `${speed}×`),
        svg("line", { x1: x(first), x2: x(last), y1: y(speed), y2: y(speed), class: speed === 1 ? "edge" : "rule" })]),
      range(first, last).map((decade) => label(x(decade) - 12, y(0) + 18, `1e${decade}`)),
      label(x(last) + 6, y(1) + 4, "float32"),
      points.flatMap(({ name, decade, speed }) => [svg("circle", { cx: x(decade), cy: y(speed), r: 5 }),
        svg("text", { x: x(decade) + 9, y: y(speed) + 4 }, name)]))),
    table(["Precision", "Error", CHANGE],
      report.precisions.map((row) => [row.name, errorOf(row.error), changeOf(row.latency)])));
}

function showTimeline() {
  const { events, all } = data.timeline;
  if (!events.length) return;
  const start = Math.min(...events.map((event) => event.start));
  const length = Math.max(...events.map((event) => event.end)) - start;
  const laneOf = (event) => event.thread * 1000 + event.depth;
  const lanes = [...new Set(events.map(laneOf))].sort((a, b) => a - b);
  const canvas = html("div", { class: "scroller" });
  const draw = (zoom) => {
    const width = (canvas.clientWidth - 70) * zoom;
    const x = (time) => 64 + ((time - start) / length) * width;
    const box = (event) => {
      const [left, wide, y] = [x(event.start), x(event.end) - x(event.start), lanes.indexOf(laneOf(event)) * 24];
      return [svg("rect", { x: left, y, width: Math.max(wide - 0.3, 0.4), height: 22, fill: colourOf(event.op) },
                  svg("title", {}, `${event.name}\n${event.op}, ${duration((event.end - event.start) / 1e3)}`)),
              svg("text", { x: left + 3, y: y + 15 }, [event.name, event.op].find((text) => 7 * text.length < wide) ?? "")];
    };
    canvas.replaceChildren(svg("svg", { width: width + 66, height: lanes.length * 24 },
      lanes.map((lane, i) => svg("text", { y: i * 24 + 15, class: "faint" }, `thread ${Math.floor(lane / 1000)}`)),
      events.flatMap(box)));
  };
  const shown = events.length < all ? `the longest ${events.length} of ${all}` : String(all);
  section("timeline", "Timeline of one run", note(`Events, coloured by op: ${shown}. Zoom: `,
    html("input", { type: "range", min: 0, max: 7, value: 0, "aria-label": "Zoom",
                    oninput: (event) => draw(2 ** event.target.value) })), canvas);
  draw(1);
}

function showDeclined() {
  const MOST = 200;
  const passes = [...new Set(report.declined.map((each) => each.pass))];
  section("declined", "What was declined", passes.length ? "" : note("Nothing."), passes.map((pass) => {
    const reasons = report.declined.filter((each) => each.pass === pass);
    return html("details", {}, html("summary", {}, `${pass}: ${reasons.length}`),
      table([], reasons.slice(0, MOST).map((each) => [wrapping(each.reason)])),
      note(reasons.length > MOST ? `And ${reasons.length - MOST} more, which --json lists.` : ""));
  }));
}

function showBestOptions() {
  const flags = report.best.disable_passes.map((pass) => `\n# And --disable-pass ${pass}`);
  section("config", "The best options", html("pre", {}, report.best.config + flags.join("")));
}

showVerdict();
showKernels();
showWaterfall();
showPrecisions();
showTimeline();
showGraphs(["As written", data.before, report.kernels.nodes], ["After all passes", data.after, report.kernels.nodes]);
showDeclined();
showBestOptions();
