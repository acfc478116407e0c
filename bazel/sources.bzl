"""The project's source files behind a target, for tests that read them."""

_SourcesInfo = provider(fields = ["files"])

def _collect(_target, ctx):
    own = getattr(ctx.rule.files, "srcs", []) + getattr(ctx.rule.files, "hdrs", [])
    return _SourcesInfo(files = depset(
        [file for file in own if file.is_source and not file.owner.workspace_name],
        transitive = [dep[_SourcesInfo].files for dep in getattr(ctx.rule.attr, "deps", [])],
    ))

_sources_aspect = aspect(implementation = _collect, attr_aspects = ["deps"])

def _transitive_sources(ctx):
    files = ctx.attr.of[_SourcesInfo].files
    return DefaultInfo(files = files, runfiles = ctx.runfiles(transitive_files = files))

transitive_sources = rule(
    implementation = _transitive_sources,
    attrs = {"of": attr.label(aspects = [_sources_aspect])},
)
