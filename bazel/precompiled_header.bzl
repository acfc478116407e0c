"""A precompiled header for Clang. Parsing library headers is otherwise over half of a build."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "CPP_COMPILE_ACTION_NAME")

def _precompiled_header(ctx):
    toolchain = ctx.attr._toolchain[cc_common.CcToolchainInfo]
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    variables = cc_common.create_compile_variables(
        feature_configuration = features,
        cc_toolchain = toolchain,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts,
        use_pic = True,
    )
    output = ctx.actions.declare_file(ctx.label.name + ".pch")
    arguments = ctx.actions.args()
    arguments.add_all(cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = CPP_COMPILE_ACTION_NAME,
        variables = variables,
    ))

    # The result records its main file's path and every header's time. With a system header for the
    # one and none of the other, every checkout gets the same bytes, and so shares objects.
    arguments.add_all(ctx.attr.headers, before_each = "-include")
    arguments.add_all(["-Xclang", "-fno-pch-timestamp", "-fpch-instantiate-templates"])
    system = [path for path in toolchain.built_in_include_directories if path.endswith("/usr/include")]
    arguments.add_all(["-x", "c++-header", system[0] + "/features.h", "-o", output])
    ctx.actions.run(
        executable = toolchain.compiler_executable,
        arguments = [arguments],
        outputs = [output],
        mnemonic = "Precompile",
        use_default_shell_env = True,
        # Bazel does not track system headers, so a cached copy would outlive an upgrade.
        execution_requirements = {"no-cache": ""},
    )
    context = cc_common.create_compilation_context(headers = depset([output]))
    return [DefaultInfo(files = depset([output])), CcInfo(compilation_context = context)]

precompiled_header = rule(
    implementation = _precompiled_header,
    attrs = {
        "copts": attr.string_list(doc = "Those of the code that will use it."),
        "headers": attr.string_list(doc = "System headers, as #include spells them."),
        "_toolchain": attr.label(default = "@bazel_tools//tools/cpp:current_cc_toolchain"),
    },
    fragments = ["cpp"],
)
