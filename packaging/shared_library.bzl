"""A library that shares nothing with its host that the host may have in another version."""

# It changes when a program must be linked again.
ABI_VERSION = "3"

def shared_library(name, exports, deps, has_soname = True):
    """`exports` is a version script.

    The private copies come before the system's libraries in the link, which leaves those unneeded.
    """
    native.cc_binary(
        name = name,
        linkopts = [
            "-Wl,--as-needed,--gc-sections,--icf=safe,--strip-all",
            # The folding warns of each object in LLVM's archives that it must leave alone.
            "-Wl,--no-warnings",
            "-Wl,--version-script=$(location {})".format(exports),
        ] + (["-Wl,-z,defs,-soname,{}.{}".format(name, ABI_VERSION)] if has_soname else []),
        linkshared = True,
        tags = ["manual"],  # It needs the sources of two libraries.
        deps = [exports, "@private_protobuf", "@private_re2"] + deps,
    )
