"""Repository rules that wrap an installed library as a cc_library named after the repository."""

_BUILD = """cc_library(
    name = {name},
    hdrs = glob(["include*/**"], allow_empty = True),
    includes = {includes},
    defines = {defines},
    linkopts = {linkopts},
    visibility = ["//visibility:public"],
)
"""

def _words(ctx, command):
    result = ctx.execute(command)
    if result.return_code != 0:
        fail("`{}` failed; `./dev build` installs or lists the packages needed.\n{}".format(
            " ".join(command),
            result.stderr,
        ))
    return [word for word in result.stdout.replace("\n", " ").split(" ") if word]

def _write_library(ctx, include_folders, linkopts):
    includes = []
    for index, folder in enumerate(include_folders):
        includes.append("include{}".format(index))
        ctx.symlink(folder, includes[-1])
    ctx.file("BUILD.bazel", _BUILD.format(
        name = repr(ctx.name),
        includes = repr(includes),
        defines = repr(ctx.attr.defines),
        linkopts = repr(linkopts),
    ))

def _pkg_config_library(ctx):
    flags = _words(ctx, ["pkg-config", "--cflags-only-I"] + ctx.attr.modules)
    linkopts = _words(ctx, ["pkg-config", "--libs"] + ctx.attr.modules)
    _write_library(ctx, [flag[len("-I"):] for flag in flags], linkopts)

def _llvm_library(ctx):
    folders = _words(ctx, ["llvm-config-19", "--includedir"])
    linkopts = _words(ctx, ["llvm-config-19", "--link-shared", "--ldflags", "--libs"])
    sysroot = ctx.os.environ.get("PLANISH_SYSROOT", "")
    _write_library(ctx, folders, [flag.replace("-L/", "-L{}/".format(sysroot)) for flag in linkopts])

pkg_config_library = repository_rule(
    implementation = _pkg_config_library,
    attrs = {"defines": attr.string_list(), "modules": attr.string_list(mandatory = True)},
    local = True,
)

llvm_library = repository_rule(
    implementation = _llvm_library,
    attrs = {"defines": attr.string_list()},
    environ = ["PLANISH_SYSROOT"],
    local = True,
)
