"""Small local versions of the repositories that Bazel itself would otherwise download."""

def _generated_repository(ctx):
    for path, content in ctx.attr.files.items():
        ctx.file(path, content)

generated_repository = repository_rule(
    implementation = _generated_repository,
    attrs = {"files": attr.string_dict()},
)

def _forward_to_native(name, folder, rules):
    macros = ["def {0}(**kwargs):\n    native.{0}(**kwargs)\n".format(rule) for rule in rules]
    generated_repository(
        name = name,
        files = {folder + "/BUILD": "", folder + "/defs.bzl": "\n".join(macros)},
    )

def builtin_stand_ins():
    """Bazel 8 has moved its C++ toolchain into rules_cc, and so must download the real ones."""
    if native.bazel_version.startswith("8."):
        return
    _forward_to_native(
        "rules_cc",
        "cc",
        ["cc_binary", "cc_library", "cc_proto_library", "cc_toolchain", "cc_toolchain_suite"],
    )
    _forward_to_native(
        "rules_java",
        "java",
        ["java_binary", "java_import", "java_runtime", "java_toolchain"],
    )
    generated_repository(
        name = "remote_coverage_tools",
        files = {"BUILD": "\n".join([
            'filegroup(name = "{}", visibility = ["//visibility:public"])'.format(target)
            for target in ["coverage_report_generator", "lcov_merger"]
        ])},
    )
