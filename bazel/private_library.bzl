"""Static copies of libraries that a host may have too, to be hidden inside our shared ones."""

_BUILD = """cc_library(
    name = {name},
    srcs = glob({sources}, exclude = {exclude}),
    textual_hdrs = glob({headers}),
    copts = {copts} + FOR_SIZE,
    linkopts = {linkopts},
    linkstatic = True,
    visibility = ["//visibility:public"],
)
"""

_LOADS = 'load("@planish//bazel:rules.bzl", "FOR_SIZE")\n'

def _output_of(ctx, command, advice):
    result = ctx.execute(command, timeout = 3600)
    if result.return_code != 0:
        fail(result.stderr + advice)
    return result.stdout.strip()

def _build_text(name, sources, exclude = [], headers = [], copts = [], linkopts = []):
    return _BUILD.format(
        name = repr(name),
        sources = repr(sources),
        exclude = repr(exclude),
        headers = repr(headers),
        copts = repr(copts),
        linkopts = repr(linkopts),
    )

def _source_library(ctx):
    package = ctx.attr.package
    folder = _output_of(
        ctx,
        [ctx.path(Label("//bazel:fetch_source")), package],
        "Can't get the source of {0}. Put it in $PLANISH_SOURCES/{0}.".format(package),
    )

    # Not the root itself, whose own BUILD file would hide the rest.
    for top in {pattern.split("/")[0]: None for pattern in ctx.attr.sources}:
        ctx.symlink("/".join([folder, ctx.attr.root, top]), "source/" + top)
    ctx.file("BUILD.bazel", _LOADS + _build_text(
        ctx.name,
        sources = ["source/" + pattern for pattern in ctx.attr.sources],
        exclude = ["source/" + pattern for pattern in ctx.attr.exclude],
        headers = ["source/**/*.h", "source/**/*.inc"],
        copts = ["-w", "-Iexternal/{}/source".format(ctx.name)] + ctx.attr.copts,
        linkopts = ctx.attr.linkopts,
    ))

def _static_llvm(ctx):
    command = ["llvm-config-19", "--link-static", "--libfiles"] + ctx.attr.components
    for archive in _output_of(ctx, command, "Install llvm-19-dev.").split(" "):
        if "Polly" not in archive:
            ctx.symlink(archive, archive.split("/")[-1])
    ctx.file("BUILD.bazel", _LOADS + _build_text(ctx.name, ["*.a"]))

def _static_archives(ctx):
    command = [ctx.path(Label("//bazel:static_archives"))]
    for archive in _output_of(ctx, command, "Can't make the static libraries.").split("\n"):
        ctx.symlink(archive, archive.split("/")[-1])
    ctx.file("BUILD.bazel", _LOADS + "".join([
        _build_text(ctx.name, ["*.a"], exclude = ["icu_*.a"]),
        _build_text("icu_unicode", ["icu_unicode.a"]),
        _build_text("icu_tables", ["icu_tables.a"]),
    ]))

source_library = repository_rule(
    doc = "Compiles an installed package again, since Debian's archives can't go into a shared library.",
    implementation = _source_library,
    attrs = {
        "copts": attr.string_list(),
        "exclude": attr.string_list(),
        "linkopts": attr.string_list(),
        "package": attr.string(mandatory = True),
        "root": attr.string(default = "."),
        "sources": attr.string_list(mandatory = True),
    },
    environ = ["PLANISH_SOURCES"],
    local = True,
)

static_llvm = repository_rule(
    implementation = _static_llvm,
    attrs = {"components": attr.string_list(mandatory = True)},
    local = True,
)

static_archives = repository_rule(
    doc = "The other libraries that we use, so that a binary needs only the C and C++ runtimes.",
    implementation = _static_archives,
    environ = ["PLANISH_SOURCES", "PLANISH_SYSROOT"],
    local = True,
)
