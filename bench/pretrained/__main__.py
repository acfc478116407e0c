"""Builds one model and its cases: `./dev python -m bench.pretrained NAME FOLDER`."""

import os
import sys
from pathlib import Path

# TensorFlow reads this as it loads. oneDNN rewrites graphs, so the reference runs without it.
os.environ.update(TF_ENABLE_ONEDNN_OPTS="0")

import numpy as np

from bench import case
from bench.pretrained import inputs, networks, saved_cases

_SEED = 1


def main(name: str, folder: Path) -> None:
    network = getattr(networks, name)()
    network.save(folder / saved_cases.MODEL)
    writer = saved_cases.Writer(folder, networks.RTOL)
    for case_name, draw in getattr(inputs, name)(network, np.random.default_rng(_SEED)).items():
        fields = {"scores": network.scores} if network.scores else {}
        place = writer.write(case_name, draw.timed, **fields)
        np.savez(place / case.SAMPLES, **case.stacked(draw.samples))
        np.savez(place / case.UNSEEN, **case.stacked(draw.unseen))
        answers = [writer.answer(each) for each in draw.unseen]
        np.savez(place / case.UNSEEN_EXPECTED, **case.stacked(answers))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
