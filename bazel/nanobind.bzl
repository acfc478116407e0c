"""nanobind and CPython's headers, from the interpreter that $PLANISH_PYTHON names."""

_BUILD = """cc_library(
    name = "nanobind",
    srcs = ["nanobind/src/nb_combined.cpp"],
    hdrs = glob(["nanobind/include/**", "python/**"]),
    textual_hdrs = glob(["nanobind/ext/**", "nanobind/src/*"]),
    includes = ["nanobind/ext/robin_map/include", "nanobind/include", "python"],
    # As in nanobind's own build.
    copts = ["-O3", "-fno-stack-protector", "-fno-strict-aliasing", "-fvisibility=hidden"],
    # In a domain of its own, it shares no types or settings with other extensions.
    defines = ["NB_DOMAIN=planish"],
    local_defines = ["NB_BUILD", "NB_COMPACT_ASSERTIONS"],
    visibility = ["//visibility:public"],
)
"""

_PRINT_FOLDERS = "import nanobind, sysconfig; print(*nanobind.__path__, sysconfig.get_path('include'), sep='\\n')"

def _nanobind_library(ctx):
    python = ctx.os.environ.get("PLANISH_PYTHON", "python3")
    result = ctx.execute([python, "-I", "-c", _PRINT_FOLDERS])
    if result.return_code != 0:
        fail("{} has no nanobind; `./dev extension` installs it.\n{}".format(python, result.stderr))
    nanobind, headers = result.stdout.splitlines()
    if not ctx.path(headers + "/Python.h").exists:
        fail("{} has no Python.h. Install that interpreter's headers.".format(headers))
    ctx.symlink(nanobind, "nanobind")
    ctx.symlink(headers, "python")
    ctx.file("BUILD.bazel", _BUILD)

nanobind_library = repository_rule(
    implementation = _nanobind_library,
    environ = ["PLANISH_PYTHON"],
    local = True,
)
