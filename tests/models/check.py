"""Exports large models with TensorFlow, and checks that Planish gives TensorFlow's answers."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import cache, case

HERE = Path(__file__).parent
# Each model is the function, or the class of keras.applications, of its name in this module.
MODELS = {
    "applications": [
        "ConvNeXtTiny",
        "DenseNet121",
        "EfficientNetB0",
        "EfficientNetV2B0",
        "InceptionResNetV2",
        "InceptionV3",
        "MobileNet",
        "MobileNetV2",
        "MobileNetV3Small",
        "NASNetMobile",
        "ResNet50",
        "ResNet50V2",
        "VGG16",
        "Xception",
    ],
    "sequences": ["lstm", "gru", "bidirectional", "masked", "conv_lstm", "text_vectorization"],
    "pretrained": [
        "minilm",
        "distilgpt2",
        "distilgpt2_generate",
        "t5_generate",
        "vit",
        "whisper_encoder",
    ],
}
MODULE_OF = {name: module for module, names in MODELS.items() for name in names}
SHARED_MODULES = ("networks", "saved_cases")
MODES = {"as written": ["--opt-level", "L0"], "ON_2": ["--jit", "ON_2"]}


class Failure(Exception):
    pass


def call(*command):
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode != 0:
        raise Failure(f"status {done.returncode}: {done.stderr.decode(errors='replace')[-2000:]}")


def export(name):
    """The model's folder of cases, made anew if its builder has changed."""
    module = MODULE_OF[name]
    folder = cache.root() / "models" / name
    sources = [HERE / f"{module}.py", HERE / "export.py", HERE.parent / "requirements.txt"]
    sources += [HERE.parents[1] / f"bench/pretrained/{each}.py" for each in SHARED_MODULES]
    cache.refresh(
        folder,
        cache.fingerprint(sources),
        lambda draft: call(sys.executable, "-m", "tests.models.export", module, name, draft),
    )
    return folder


def check(planish, each, flags):
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "outputs.npz"
        call(planish, "run", each.model, "--inputs", each.inputs_file, "--output", output, *flags)
        if disagreement := each.disagreement(case.read_tensors(output)):
            raise Failure(disagreement)


def passes(planish, name):
    step = "export"
    try:
        cases, _ = case.find([export(name)])
        for each in cases:
            for mode, flags in MODES.items():
                step = f"{each.name}, {mode}"
                check(planish, each, flags)
    except Failure as failure:
        print(f"FAIL {name} ({step}): {failure}", flush=True)
        return False
    print(f"ok   {name} ({', '.join(each.name for each in cases)})", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(prog="./dev models", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"default: all of {', '.join(MODULE_OF)}")
    parser.add_argument("--planish", default="bazel-bin/planish", help="the program to check")
    args = parser.parse_args()
    if unknown := set(args.names) - set(MODULE_OF):
        parser.error(f"no such model: {', '.join(sorted(unknown))}")
    verdicts = [passes(args.planish, name) for name in args.names or MODULE_OF]
    print(f"{sum(verdicts)} of {len(verdicts)} models match TensorFlow")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
