"""C++ rules with the project's compiler options."""

# A newer compiler's warnings must not stop a user's build.
_WARNINGS = ["-Wall", "-Wextra"] + select({
    "//bazel:strict": ["-Werror"],
    "//conditions:default": [],
})

PORTABLE_COPTS = _WARNINGS + [
    "-Wno-missing-field-initializers",
    "-Wno-missing-designated-field-initializers",
    "-Wno-deprecated-builtins",  # Abseil 20220623 uses them.
    "-Wno-deprecated-declarations",  # So does std::stable_sort in libstdc++ 12.
    # A kernel must round where its source says, whatever the compiler could contract.
    "-ffp-contract=off",
    "-fno-math-errno",
]

_CPU_COPTS = select({
    "//bazel:x86_baseline": [],
    "//bazel:x86": ["-march=x86-64-v3"],
    "//conditions:default": [],
})

COPTS = PORTABLE_COPTS + _CPU_COPTS

def _for_models(copts):
    return select({"@planish//bazel:for_models": copts, "//conditions:default": []})

# A runtime for given models gives up speed for size, but for the loops that kernels share. Of
# several -O flags the last counts.
FOR_SIZE = _for_models(["-Oz", "-flto", "-fno-asynchronous-unwind-tables"])

# By precompiled header.
LIBRARY_COPTS = {
    "cold_prelude": COPTS + ["-Os"] + FOR_SIZE,
    "kernel_prelude": COPTS + _for_models(["-Os", "-flto", "-fno-asynchronous-unwind-tables"]),
    "loop_prelude": COPTS + _for_models(["-flto"]),
    "portable_prelude": PORTABLE_COPTS + _for_models(["-Oz"]),
    "prelude": COPTS + FOR_SIZE,
}

# Test bodies compile several times faster unoptimized.
TEST_COPTS = COPTS + ["-O0", "-U_FORTIFY_SOURCE"]

def _with_prelude(prelude, copts, deps):
    return {
        "copts": copts + ["-include-pch", "$(BINDIR)/bazel/{}.pch".format(prelude)],
        "deps": deps + ["//bazel:" + prelude],
    }

def _library(prelude, copts = [], deps = [], **kwargs):
    native.cc_library(**dict(kwargs, **_with_prelude(prelude, LIBRARY_COPTS[prelude] + copts, deps)))

def planish_library(is_cold = False, **kwargs):
    """One that `is_cold` takes little of any program's time, and is compiled for size."""
    folder = native.package_name()
    usual = "kernel_prelude" if folder.startswith("ops/") else "prelude"
    _library("cold_prelude" if is_cold else "loop_prelude" if folder == "ops/support" else usual, **kwargs)

def planish_portable_library(**kwargs):
    """A library that uses no instruction that an old CPU lacks.

    It precedes its dependencies in a link, so its copies of inline functions are the ones kept.
    """
    _library("portable_prelude", **kwargs)

def planish_binary(name, deps, **kwargs):
    native.cc_binary(name = name, **dict(kwargs, **_with_prelude("prelude", LIBRARY_COPTS["prelude"], deps)))

def planish_test_library(name, deps = [], **kwargs):
    """What several tests share."""
    native.cc_library(
        name = name,
        testonly = True,
        **dict(kwargs, **_with_prelude("test_prelude", TEST_COPTS, deps + ["@googletest"]))
    )

def planish_test(name, deps, size = "medium", optimized = False, **kwargs):
    """A GoogleTest program built from `name`.cc.

    Unless it is `optimized`, its slow copies of inline functions replace the libraries' own.
    """
    prelude, copts = ("prelude", COPTS) if optimized else ("test_prelude", TEST_COPTS)
    native.cc_test(
        name = name,
        srcs = [name + ".cc"],
        size = size,
        **dict(kwargs, **_with_prelude(prelude, copts, deps + ["@googletest"]))
    )

def planish_tests(deps, tags = {}, **kwargs):
    """A planish_test for each NAME_test.cc of the folder. `tags` is by NAME_test."""
    for source in native.glob(["*_test.cc"]):
        name = source[:-len(".cc")]
        planish_test(name = name, deps = deps, tags = tags.get(name, []), **kwargs)

def embedded_text(name, srcs):
    """Makes of each file a FILE.inc that holds its text as a C++ string literal."""
    for index, source in enumerate(srcs):
        native.genrule(
            name = "{}_{}".format(name, index),
            srcs = [source],
            outs = [source + ".inc"],
            cmd = "(printf 'R\"embedded('; cat $<; echo ')embedded\"') >$@",
        )
    native.cc_library(name = name, textual_hdrs = [source + ".inc" for source in srcs])
