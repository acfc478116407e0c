// The report on a model against a baseline.

function showVerdict() {
  const { latency, before, after } = report;
  const both = (format, field) => `${format(before[field])} → ${format(after[field])}`;
  showHeader([], [
    card(`${duration(latency.before_us)} → ${duration(latency.after_us)}`, changeOf(latency)),
    card(both(size, "peak_bytes"), "of memory at the peak"),
    card(both(figure, "nodes"), "nodes"),
  ]);
}

function showSides() {
  const row = (name, side) => [name, ...costsOf(side), String(side.threads)];
  section("sides", "Size and preparation",
    table(["", ...COST_HEADINGS, "Threads"], [row("baseline", report.before), row("model", report.after)]));
}

function showOutputs() {
  section("outputs", "Outputs",
    note("A difference is a share of the output's largest magnitude in the baseline."),
    table(["Output", "Largest difference", "Relative 2-norm"], report.outputs.map((output) =>
      [wrapping(output.name), ...(output.random ? ["random"] : [errorOf(output.change), errorOf(output.error)])])));
}

function showOps() {
  const ops = report.ops.filter((op) => op.before_nodes !== op.after_nodes || op.before_us || op.after_us);
  const longest = Math.max(1e-9, ...ops.flatMap((op) => [op.before_us, op.after_us]));
  section("ops", "Ops",
    note("From the baseline to the model. A compiled kernel counts for the op that does most of its work."),
    table(["Op", "Nodes", "Time", ""], ops.map((op) => [op.name,
      `${figure(op.before_nodes)} → ${figure(op.after_nodes)}`,
      `${duration(op.before_us)} → ${duration(op.after_us)}`,
      bar(op.before_us / longest, op.after_us / longest, op.after_us < op.before_us ? "faster" : "slower")])));
}

showVerdict();
showSides();
showOutputs();
showOps();
showGraphs(["Baseline", data.before, report.before.kernels.nodes], ["Model", data.after, report.after.kernels.nodes]);
