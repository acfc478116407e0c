"""Binaries that need only the C and C++ runtimes, and share nothing else with their host."""

# It changes when a program must be linked again.
ABI_VERSION = "3"

def portable_binary(name, exports, deps, linkopts = [], **kwargs):
    """`exports` is a version script.

    The private copies come before the system's libraries in the link, which leaves those unneeded.
    """
    native.cc_binary(
        name = name,
        linkopts = [
            "-Wl,--as-needed,--gc-sections,--icf=safe,-O2,--strip-all",
            # The folding warns of each object in the system's archives that it must leave alone.
            "-Wl,--no-warnings",
            "-Wl,--version-script=$(location {})".format(exports),
        ] + linkopts,
        tags = ["manual"],  # It needs other libraries' sources.
        deps = [exports, ":old_runtimes", "@private_protobuf", "@private_re2"] + select({
            "//bazel:without_encodings": ["@private_archives//:icu_unicode"],
            "//conditions:default": ["@private_archives//:icu_tables"],
        }) + ["@private_archives"] + deps,
        **kwargs
    )

def shared_library(name, exports, deps, linkopts = []):
    soname = "-Wl,-z,defs,-soname,{}.{}".format(name, ABI_VERSION)
    portable_binary(name, exports, deps, linkopts = [soname] + linkopts, linkshared = True)
