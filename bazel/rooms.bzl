"""The project's folders in their order. A room may use only those before it."""

load(":rules.bzl", "planish_library")

# Each top-level folder with its rooms. The folder's own files come after its rooms.
_FOLDERS = {
    "core": ["host"],
    "graph": [],
    "primitives": [],
    "formats": [
        "io",
        "model",
        "numpy",
        "onnx",
        "mlir",
        "report",
        "tensorflow/graph_def",
        "tensorflow/checkpoint",
        "tensorflow/function",
        "tensorflow/saved_model",
        "tensorflow",
        "planish",
    ],
    "ops": [],
    "passes": ["analysis", "rewrite", "symbolic", "control", "constants", "algebra", "prepare", "cluster"],
    "runtime": ["exec", "compare", "watch", "cache"],
    "frontends": ["emit", "onnx/ops", "onnx", "stablehlo/ops", "stablehlo"],
    "offline": [],
    "jit": ["ir", "schedule", "text", "transforms", "exec", "codegen", "aot"],
    "api": [
        "cpu",
        "options",
        "model",
        "edit",
        "session",
        "export",
        "report",
        "compile",
        "impact",
        "cpp",
        "c",
        "cli/arguments",
        "cli/output",
        "cli/steps",
        "cli/commands",
        "cli/flags",
        "cli",
        "python",
    ],
}

_PROGRAMS = ["bench", "examples", "packaging", "tools"]

def _after(names, name):
    return names[names.index(name) + 1:]

def later_rooms(private = False):
    """The visibility of the calling package. A `private` one serves only its own folder."""
    folder, _, room = native.package_name().partition("/")
    rooms = _FOLDERS[folder]
    if room in rooms:
        users = [folder + "/" + later + ":__pkg__" for later in _after(rooms, room)]
        users.append(folder + ":__pkg__")
    else:
        users = [folder + ":__subpackages__"]
    if not private:
        users += [later + ":__subpackages__" for later in _after(_FOLDERS.keys(), folder) + _PROGRAMS]
        users.append(":__pkg__")
    return ["//" + user for user in users + ["tests:__subpackages__"]]

def planish_room(deps, private = False, exclude = [], **kwargs):
    """The library of a folder's files, under the folder's name."""
    planish_library(
        name = native.package_name().rpartition("/")[2],
        srcs = native.glob(["*.cc"], exclude = exclude),
        hdrs = native.glob(["*.h"], exclude = exclude),
        visibility = later_rooms(private),
        deps = deps,
        **kwargs
    )
