"""Opens Planish's reports where users do: in Chromium, Graphviz and TensorFlow's `timeline`.

Usage: ./dev python tests/api/check_reports.py bazel-bin/planish [FOLDER FOR SCREENSHOTS]
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import tensorflow as tf
from playwright.sync_api import expect, sync_playwright
from tensorflow.python.client import timeline

DIGITS = Path(__file__).resolve().parents[2] / "examples" / "digits"
DIGITS_RUN = [DIGITS / "model.pb", "--inputs", DIGITS / "inputs.npz"]
MARKUP = [
    "<" + "/script><script>document.title='run'<" + "/script>",
    "<img src=x onerror=document.title='run'>",
    '"]; a -> b [label="\\',
    "&lt; <!-- *SCRIPT* é",
]


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def write_chain(path, names):
    graph = tf.compat.v1.GraphDef()
    source = graph.node.add(name="x", op="Placeholder")
    source.attr["dtype"].type = tf.float32.as_datatype_enum
    source.attr["shape"].shape.dim.add(size=16)
    for index, name in enumerate(names):
        source = graph.node.add(name=name, op=["Tanh", "Neg"][index % 2], input=[source.name])
        source.attr["T"].type = tf.float32.as_datatype_enum
    path.write_bytes(graph.SerializeToString())
    return path


def check_traces(planish, folder):
    metadata_file, trace_file = folder / "metadata.pb", folder / "trace.json"
    flags = ["--trace-level", "FULL_TRACE", "--run-metadata", metadata_file, "--trace", trace_file]
    output_of(planish, "run", *DIGITS_RUN, *flags)
    stats = tf.compat.v1.RunMetadata.FromString(metadata_file.read_bytes()).step_stats
    converted = timeline.Timeline(stats).generate_chrome_trace_format(show_memory=True)
    theirs = [event for event in json.loads(converted)["traceEvents"] if event["ph"] == "X"]
    ours = [e for e in json.loads(trace_file.read_text())["traceEvents"] if e["ph"] == "X"]
    assert any(event["name"] == "Conv2D" for event in theirs)
    assert [(e["args"]["name"], e["name"]) for e in theirs] == [
        (e["name"], e["args"]["op"]) for e in ours
    ]


def check_drawings(planish, model, folder):
    output_of(planish, "bench", model, "--seconds", "0.01", "--dot", folder / "planned.dot")
    (folder / "written.dot").write_bytes(output_of(planish, "inspect", model, "--dot"))
    for name in ("planned.dot", "written.dot"):
        picture = ElementTree.fromstring(output_of("dot", "-Tsvg", folder / name))
        assert set(MARKUP) <= set(picture.itertext()), name


class Reports:
    def __init__(self, planish, browser, folder):
        self.planish, self.browser, self.folder = planish, browser, folder
        self.problems = []

    def open(self, name, *arguments):
        file = self.folder / f"{name}.html"
        output_of(self.planish, "impact", *arguments, "--html", file)
        page = self.browser.new_page(viewport={"width": 1180, "height": 1000}, offline=True)
        page.on("pageerror", self.problems.append)
        page.on("console", lambda message: self.problems.append(message.text))
        page.on("request", lambda r: r.url == file.as_uri() or self.problems.append(r.url))
        page.goto(file.as_uri())
        return page

    def close(self, name, page):
        page.screenshot(path=self.folder / f"{name}.png", full_page=True)
        assert not self.problems, self.problems

    def check_digits(self):
        page = self.open("digits", *DIGITS_RUN)
        expect(page.locator("#waterfall")).to_contain_text("fold-constants")
        expect(page.locator("#precisions circle").first).to_be_visible()
        expect(page.locator("#kernels")).to_contain_text("Conv2D")
        expect(page.locator("#timeline rect").first).to_be_visible()
        expect(page.locator("#config")).to_contain_text("optimizer_options")
        expect(page.locator("#verdict")).to_have_text(re.compile("^(Keep|Change|Inconclusive)"))
        expect(page.locator("#inputs")).to_contain_text("images float32[36,8,8,1]")
        self.close("digits", page)

    def check_saved_model(self):
        @tf.function(input_signature=[tf.TensorSpec([None, None], tf.float32)])
        def encode(x):
            with tf.name_scope("encoder"):
                for name in ("first", "second"):
                    with tf.name_scope(name):
                        x = tf.tanh(tf.matmul(tf.tile(x, [1, 256]), tf.ones([256, 256])))
                        x = tf.reduce_max(tf.matmul(x, x, transpose_a=True), 1, keepdims=True)
            return x

        module = tf.Module()
        module.encode = encode
        tf.saved_model.save(module, self.folder / "encoder", signatures=encode)
        page = self.open("encoder", self.folder / "encoder", "--seconds", "0.01")
        expect(page.locator(".warning", has_text="one token")).to_be_visible()
        expect(page.locator("#kernels")).to_contain_text("encoder/second")
        expect(page.locator("#kernels")).not_to_contain_text("PartitionedCall/")
        for side in ("#before", "#after"):
            expect(page.locator(f"{side} .crumbs")).to_contain_text("encoder")
        self.close("encoder", page)

    def check_against(self, model):
        page = self.open("against", model, "--against-options", "--jit OFF", "--seconds", "0.01")
        expect(page.locator("#verdict")).to_contain_text("The outputs")
        expect(page.locator("#outputs")).to_contain_text(MARKUP[-1])
        expect(page.locator("#ops")).to_contain_text("Tanh")
        assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
        self.close("against", page)

    def check_markup(self, model):
        page = self.open("markup", model, "--seconds", "0.01")
        page.locator("#before input").fill("<")
        for name in MARKUP[:2]:
            page.locator("#before .matches").get_by_text(name).click()
            expect(page.locator("#before .details b")).to_have_text(name)
        assert page.title() == f"Planish: {model}"
        assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
        self.close("markup", page)

    def check_large(self):
        names = [f"stage_{i // 2000}/block_{i // 200}/op_{i}" for i in range(10_000)]
        model = write_chain(self.folder / "large.pb", names)
        page = self.open("large", model, "--seconds", "0.01")
        expect(page.locator("#before .box")).to_have_count(6)
        page.locator("#before .box", has_text="stage_3").click()
        expect(page.locator("#before .box")).to_have_count(10)
        page.locator("#after input").fill("op_7654")
        page.locator("#after .matches button").click()
        expect(page.locator("#after .chosen")).to_be_visible()
        expect(page.locator("#after .details")).to_contain_text("op_7653")
        self.close("large", page)


def main(planish, folder):
    folder.mkdir(parents=True, exist_ok=True)
    check_traces(planish, folder)
    model = write_chain(folder / "<i>markup.pb", MARKUP)
    check_drawings(planish, model, folder)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        reports = Reports(planish, browser, folder)
        reports.check_digits()
        reports.check_markup(model)
        reports.check_against(model)
        reports.check_saved_model()
        reports.check_large()
    print("Chromium, Graphviz and TensorFlow read the reports")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(sys.argv[2] if len(sys.argv) > 2 else scratch).resolve())
