"""Builds the extension for the interpreter that runs pip."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildExtension(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        checkout = Path(self.root)
        was_built_before = (checkout / "bazel-out").exists()
        # pip has no business installing system packages, and Bazel's Python helpers must not see
        # pip's isolated environment.
        environment = os.environ | {"PLANISH_ONLY_LIST_PACKAGES": "1"}
        environment.pop("PYTHONPATH", None)

        def dev(*words: str) -> int:
            return subprocess.call([checkout / "dev", *words], env=environment)

        status = dev("extension", sys.executable)
        if not was_built_before and (checkout / "bazel-out").exists():
            dev("bazel", "clean", "--expunge")
        if status != 0:
            raise SystemExit("The extension did not build; the reason is above.")
        build_data["pure_python"] = False
        build_data["infer_tag"] = True
        # Git ignores these. The folder may hold other interpreters' extensions too.
        extension = "_native" + sysconfig.get_config_var("EXT_SUFFIX")
        for name in (extension, "_native.pyi", "_option_types.py", "licenses"):
            build_data["artifacts"].append(f"/api/python/planish/{name}")
