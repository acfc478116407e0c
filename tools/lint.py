"""Runs the formatters and linters, caching what clang-tidy finds by the content it reads."""

import argparse
import hashlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def output_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, check=False).returncode == 0


def project_files() -> list[Path]:
    listing = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return [Path(name) for name in listing.split("\0") if Path(name).is_file()]


class ClangTidy:
    def __init__(self, cache: Path) -> None:
        self.cache = cache
        self.flags = ["-std=c++20", "-I.", "-Ibazel-bin", "-Iapi/include", "-w"]
        self.flags += ["-isystem", output_of("llvm-config-19", "--includedir").strip()]
        for flag in output_of("pkg-config", "--cflags-only-I", "eigen3", "python3").split():
            self.flags += ["-isystem", flag.removeprefix("-I")]
        nanobind = output_of(os.environ["PLANISH_PYTHON"], "-m", "nanobind", "--include_dir")
        self.flags += ["-isystem", nanobind.strip()]
        version = output_of("clang-tidy-19", "--version").splitlines()[0]
        self.settings = repr((version, self.flags, Path(".clang-tidy").read_text()))
        cache.mkdir(parents=True, exist_ok=True)
        self.plugin = self.build_plugin(Path("tools/tidy_scope.cc"))

    def build_plugin(self, source: Path) -> Path:
        plugin = self.stamp(source).with_suffix(".so")
        if not plugin.exists():
            partial = plugin.with_suffix(f".{os.getpid()}")
            output_of(
                "clang++-19", *self.flags, "-shared", "-fPIC", str(source), "-o", str(partial)
            )
            partial.rename(plugin)
        return plugin

    def stamp(self, source: Path) -> Path:
        rule = output_of("clang-19", "-MM", "-MG", *self.flags, str(source))
        digest = hashlib.sha256(self.settings.encode())
        for name in rule.replace("\\\n", " ").split()[1:]:
            digest.update(name.encode())
            if Path(name).exists():
                digest.update(Path(name).read_bytes())
        return self.cache / digest.hexdigest()

    def check(self, source: Path) -> bool:
        stamp = self.stamp(source)
        if stamp.exists():
            return True
        command = [
            "clang-tidy-19",
            "--quiet",
            f"--load={self.plugin}",
            str(source),
            "--",
            *self.flags,
        ]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            print(done.stdout or done.stderr, flush=True)
            return False
        stamp.touch()
        return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: the whole project")
    parser.add_argument("--cache", type=Path, required=True, help="folder for clang-tidy verdicts")
    parser.add_argument("--fix", action="store_true", help="only format, in place")
    args = parser.parse_args()

    files: list[Path] = args.files or project_files()
    cpp = [file for file in files if file.suffix in (".c", ".cc", ".h", ".proto")]
    python = [file for file in files if file.suffix in (".py", ".pyi")]
    shipped = [file for file in python if file.parts[0] in ("api", "packaging")]
    typed = [file for file in python if file.parts[0] not in ("api", "packaging", "tests")]

    verdicts = []
    if cpp:
        mode = ["-i"] if args.fix else ["--dry-run", "--Werror"]
        verdicts.append(succeeds("clang-format-19", *mode, *cpp))
    if python:
        mode = [] if args.fix else ["--check"]
        verdicts.append(succeeds("ruff", "format", "--quiet", *mode, *python))
    if not args.fix:
        if python:
            verdicts.append(succeeds("ruff", "check", "--quiet", *python))
        for version, group in (("3.10", shipped), ("3.11", typed)):
            if group:
                flags = ["--explicit-package-bases", f"--python-version={version}"]
                verdicts.append(succeeds("mypy", *flags, *group))
        sources = [file for file in cpp if file.suffix == ".cc"]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            verdicts += pool.map(ClangTidy(args.cache).check, sources)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
