"""Checks that the docs' links lead somewhere, and that the source files which they name exist.

Usage: ./dev python tests/docs/check_links.py
"""

import re
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
FOLDERS = (
    "api|bazel|bench|core|formats|frontends|graph|jit|offline|ops|passes|primitives|runtime|tests"
    "|tools"
)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def dead_ends(page):
    text = prose(page)
    for link in re.findall(r"\]\((?!https?:)([^) ]+)\)", re.sub(r"`[^`\n]*`", "", text)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link
    # A path with a capital is a pattern, such as ops/FAMILY/.
    for path in re.findall(rf"`((?:{FOLDERS})/[a-z0-9_./]*)`", text):
        if not (CHECKOUT / path).exists():
            yield path


def main():
    listing = subprocess.check_output(["git", "ls-files", "*.md"], cwd=CHECKOUT, text=True)
    assert listing
    faults = [f"{name}: {end}" for name in listing.split() for end in dead_ends(CHECKOUT / name)]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
