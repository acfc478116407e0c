"""Everything Planish builds against. All of it but nanobind comes from system packages."""

load(":builtin_stand_ins.bzl", "builtin_stand_ins")
load(":nanobind.bzl", "nanobind_library")
load(":private_library.bzl", "source_library", "static_archives", "static_llvm")
load(":system_library.bzl", "llvm_library", "pkg_config_library")

_ABSEIL_MODULES = [
    "absl_" + module
    for module in [
        "btree",
        "flat_hash_map",
        "flat_hash_set",
        "hash",
        "status",
        "statusor",
        "str_format",
        "strings",
        "time",
    ]
]

def planish_dependencies():
    builtin_stand_ins()
    pkg_config_library(name = "abseil", modules = _ABSEIL_MODULES)
    pkg_config_library(name = "benchmark", modules = ["benchmark"])
    pkg_config_library(name = "cli11", modules = ["CLI11"])
    pkg_config_library(
        name = "eigen",
        modules = ["eigen3"],
        # Eigen's fast math gets special values wrong: sqrt(inf) is NaN.
        defines = ["EIGEN_FAST_MATH=0", "EIGEN_MPL2_ONLY"],
    )
    pkg_config_library(name = "giflib", modules = ["libgif"])
    pkg_config_library(name = "googletest", modules = ["gmock_main"])
    pkg_config_library(name = "icu", modules = ["icu-uc"])
    pkg_config_library(name = "isal", modules = ["libisal"])
    pkg_config_library(name = "json", modules = ["nlohmann_json"])
    pkg_config_library(name = "libjpeg", modules = ["libjpeg"])
    pkg_config_library(name = "libpng", modules = ["libpng"])
    pkg_config_library(name = "libzip", modules = ["libzip"])
    pkg_config_library(name = "protobuf", modules = ["protobuf"])
    pkg_config_library(name = "re2", modules = ["re2"])
    pkg_config_library(name = "snappy", modules = ["snappy"])
    pkg_config_library(name = "zlib", modules = ["zlib"])
    llvm_library(name = "llvm")

    # Only //packaging needs these.
    nanobind_library(name = "nanobind")
    static_archives(name = "private_archives")
    static_llvm(name = "private_llvm", components = ["aarch64codegen", "orcjit", "passes", "x86codegen"])
    source_library(
        name = "private_protobuf",
        package = "libprotobuf-dev",
        root = "src",
        # The hot parsers are generated, and not part of it.
        copts = ["-Os"],
        sources = ["google/protobuf/{}*.cc".format(folder) for folder in ["", "io/", "stubs/"]],
        exclude = ["**/*_test*.cc", "**/*unittest*.cc", "**/test_util*.cc"],
    )
    source_library(
        name = "private_re2",
        package = "libre2-dev",
        sources = ["re2/*.cc", "util/rune.cc", "util/strutil.cc"],
        # For its Unicode tables, which are only data, and which Debian's source lacks.
        linkopts = ["-l:libre2.a"],
    )
