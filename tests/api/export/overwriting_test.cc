// What an output may replace, and what it keeps of that.

#include <filesystem>
#include <map>
#include <string>

#include "tests/api/cli/command.h"

namespace planish {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr char kDigits[] = "examples/digits/model.pb";
constexpr char kImages[] = "examples/digits/inputs.npz";

class Overwriting : public CommandTest {
 protected:
  Overwriting() { fs::create_directory(Path("")); }

  std::string Path(const std::string& name) const { return scratch_.Path("files/" + name); }
  std::string Copy(const std::string& file, const std::string& name) const {
    return scratch_.Write("files/" + name, ReadFile(file).value());
  }
  std::string CopySample(const std::string& name) const {
    return scratch_.CopyFolder(SampleModel(name), "files/" + name);
  }

  void ExpectRefusal(const Words& arguments, const std::string& cause) const {
    const auto before = Files();
    EXPECT_THAT(Fail(arguments), AllOf(HasSubstr(cause), HasSubstr("--overwrite")));
    EXPECT_TRUE(Files() == before);
  }

  std::map<std::string, std::string> Files() const {
    std::map<std::string, std::string> files;
    for (const auto& entry : fs::recursive_directory_iterator(Path("")))
      files[entry.path()] = entry.is_regular_file() ? ReadFile(entry.path()).value() : "";
    return files;
  }
};

TEST_F(Overwriting, TheSameCommandRunsTwice) {
  const std::string model = CopySample("session");
  scratch_.Write("files/session/assets.extra/warmup", "requests");
  const Words run = {"run", kDigits, "--inputs", kImages};
  for (const Words& command : {
           Words{"optimize", model, "--max-frozen-bytes", "0", "-o", Path("folder")},
           {"optimize", kDigits, "-o", Path("saved_model.pb")},
           {"compile", kDigits, "-o", Path("model.planish")},
           run + Words{"-o", Path("out.npz"), "--run-metadata", Path("trace.pb")},
       }) {
    Succeed(command);
    Succeed(command);
  }
}

TEST_F(Overwriting, AnExportGivesWayToAnother) {
  Succeed({"optimize", SampleModel("module"), "-o", Path("out")});
  Succeed({"optimize", SampleModel("tables"), "-o", Path("out")});
  ExpectAnswer({Path("out")}, "tables");
}

TEST_F(Overwriting, AnOriginalSavedModelGoesOnlyOnRequest) {
  const std::string model = CopySample("tables");
  fs::create_directory_symlink(model, Path("link"));
  for (const std::string& output : {model, model + "/.", Path("link")})
    ExpectRefusal({"optimize", model, "-o", output}, "it holds the original");
  ExpectRefusal({"optimize", SampleModel("module"), "-o", model}, "not from an earlier export");
  Succeed({"optimize", model, "-o", model, "--overwrite"});
  ExpectAnswer({model}, "tables");
  EXPECT_FALSE(fs::exists(model + "/fingerprint.pb"));
  for (const auto& [path, contents] : Files())
    EXPECT_THAT(path, testing::Not(HasSubstr("partial")));
}

TEST_F(Overwriting, NoFileOfASavedModelOrCheckpointIsReplaced) {
  CopySample("tables");
  CopySample("training");
  CopySample("session_text");
  fs::create_symlink("tables/saved_model.pb", Path("link"));
  for (const char* name :
       {"tables/saved_model.pb", "tables/variables/variables.index", "link",
        "tables/assets/vocabulary.txt", "session_text/saved_model.pb", "training/model.ckpt-2.meta",
        "training/model.ckpt-1.data-00000-of-00001", "training/checkpoint"}) {
    for (const Words& command : {Words{"optimize", kDigits, "-o"},
                                 {"compile", kDigits, "-o"},
                                 {"bench", kDigits, "--dot"}}) {
      ExpectRefusal(command + Words{Path(name)}, "part of a SavedModel or a checkpoint");
    }
  }
}

TEST_F(Overwriting, AnInputIsReplacedOnlyByAllOfItself) {
  const std::string model = Copy(kDigits, "model.pb");
  const std::string inputs = Copy(kImages, "in.npz");
  for (const Words& command : {
           Words{"optimize", model, "-o", model, "--fetch", "probabilities"},
           {"optimize", model, "-o", model, "--shape", "images=1,8,8,1"},
           {"optimize", model, "-o", model, "--drop-asserts"},
           {"compile", model, "-o", model},
           {"compile", model, "--inputs", inputs, "-o", inputs},
           {"run", model, "--inputs", inputs, "-o", model},
           {"run", model, "--inputs", inputs, "--trace", inputs},
           {"impact", model, "--html", model},
       }) {
    ExpectRefusal(command, "it is an input");
  }
  ExpectRefusal({"run", kDigits, "--inputs", inputs, "-o", model}, "it is a model");
  Succeed({"optimize", model, "-o", model});
  Succeed({"run", model, "--inputs", inputs, "-o", inputs, "--overwrite"});
  EXPECT_EQ(ReadNumpy(inputs)->at(0).first, "probabilities");
}

TEST_F(Overwriting, WhatAUserAddsToAnExportOrChangesInItStays) {
  const Words optimize = {"optimize", SampleModel("module"), "-o", Path("out")};
  for (const std::string name : {"variables/best.index", "assets.extra/warmup/requests",
                                 "variables/variables.index", "saved_model.pb", "notes.txt"}) {
    Succeed(optimize + Words{"--overwrite"});
    scratch_.Write("files/out/" + name, "mine");
    ExpectRefusal(optimize, "'" + name + "' in it");
  }
}

TEST_F(Overwriting, AFileThatTheOutputHasTooIsNoLoss) {
  const Words optimize = {"optimize", CopySample("module"), "-o", Path("out")};
  Succeed(optimize);
  scratch_.Write("files/module/assets.extra/warmup", "requests");
  scratch_.Write("files/out/assets.extra/warmup", "requests");
  Succeed(optimize);
}

TEST_F(Overwriting, OnlyThePartsOfASavedModelAreEverDeleted) {
  const Words optimize = {"optimize", SampleModel("module"), "-o"};
  const std::string file = scratch_.Write("files/home/thesis.txt", "draft");
  ExpectRefusal(optimize + Words{Path("home")}, "'thesis.txt'");
  for (int run = 0; run < 2; ++run) Succeed(optimize + Words{Path("home"), "--overwrite"});
  ExpectAnswer({Path("home")}, "module");
  EXPECT_THAT(Fail(optimize + Words{file}), HasSubstr(file + ": can't write"));
  EXPECT_EQ(ReadFile(file).value(), "draft");
  EXPECT_THAT(Fail(optimize + Words{Path("absent/out")}), HasSubstr("can't write"));
}

TEST_F(Overwriting, AFolderKeepsItsPermissions) {
  const Words optimize = {"optimize", SampleModel("module"), "-o", Path("out")};
  Succeed(optimize);
  const std::map<std::string, fs::perms> modes = {
      {"out", fs::perms(02750)},
      {"out/variables", fs::perms(0700)},
      {"out/variables/variables.index", fs::perms(0600)},
      {"out/saved_model.pb", fs::perms(0640)}};
  for (const auto& [name, mode] : modes) fs::permissions(Path(name), mode);
  Succeed(optimize);
  for (const auto& [name, mode] : modes)
    EXPECT_EQ(fs::status(Path(name)).permissions(), mode) << name;
}

TEST_F(Overwriting, AMountPointIsWrittenInto) {
  const auto mount = [&](const std::string& source, const std::string& target) {
    launcher_ = {"unshare",    "--map-root-user",
                 "--mount",    "sh",
                 "-c",         R"(mount --bind "$0" "$1" && shift && exec "$@")",
                 Path(source), Path(target)};
  };
  fs::create_directories(Path("volume/lost+found"));
  fs::create_directory(Path("out"));
  mount("volume", "out");
  if (Execute({"--version"}) != 0) GTEST_SKIP() << "this system allows no mount namespace";
  Succeed({"optimize", SampleModel("module"), "-o", Path("out")});
  fs::remove(Path("volume/lost+found"));
  Succeed({"optimize", SampleModel("tables"), "-o", Path("out")});
  ExpectAnswer({Path("volume")}, "tables");

  scratch_.Write("files/outer", std::string(1 << 20, 'x'));
  scratch_.Write("files/inner", "");
  mount("outer", "inner");
  Succeed({"optimize", kDigits, "-o", Path("inner")});
  Succeed({"run", Path("outer"), "--inputs", kImages});
}

}  // namespace
}  // namespace planish
