#include "tests/api/cli/command.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <map>

#include "absl/strings/str_join.h"
#include "tests/support/status_matchers.h"
#include "tests/support/tensor_matchers.h"

namespace planish {

std::vector<SampleRun> SampleRuns() {
  const Words first = {"--checkpoint", SampleModel("training/model.ckpt-1")};
  const Words latest = {"--checkpoint", SampleModel("training")};
  return {
      {"module", "module"},
      {"module_count", "module", {}, {"--signature", "count"}},
      {"tables", "tables"},
      {"reusable", "reusable"},
      {"reusable_training", "reusable", {}, {"--signature", "__call__(training=True)"}},
      {"reusable_step", "reusable", {}, {"--signature", "step"}},
      {"reusable_look_up", "reusable", {}, {"--signature", "text/look_up"}},
      {"untagged", "untagged", {"--tags", ""}},
      {"keras_export", "keras_export"},
      {"keras_saved", "keras_saved"},
      {"session", "session"},
      {"session", "session_text/saved_model.pbtxt"},
      {"session_head", "session", {}, {"--signature", "head"}},
      {"session_lookup", "session", {}, {"--signature", "lookup"}},
      {"session_lookup", "session_text", {}, {"--signature", "lookup"}},
      {"session_sparse", "session", {}, {"--signature", "sparse"}},
      {"session_train", "session", {"--tags", "gpu,train"}},
      {"training_2", "training"},
      {"training_2", "training/model.ckpt-2"},
      {"training_1", "training/model.ckpt-2.meta", first},
      {"training_2", "training/graph.pbtxt", latest},
      {"training_1", "training/without_saver.pb", first},
      {"training_2", "old_training/model.ckpt.meta"},
  };
}

void PrintTo(const SampleRun& run, std::ostream* stream) {
  *stream << absl::StrJoin(Words{run.model} + run.loading + run.selection, " ");
}

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

int CommandTest::Execute(const Words& arguments) const {
  Words words = launcher_ + Words{"./planish"} + arguments;
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const auto& [file, name] : {std::pair{STDOUT_FILENO, "stdout"}, {STDERR_FILENO, "stderr"}}) {
    posix_spawn_file_actions_addopen(&files, file, scratch_.Path(name).c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
  }
  pid_t child = 0;
  int status = 0;
  const bool has_ended =
      posix_spawnp(&child, pointers[0], &files, nullptr, pointers.data(), environ) == 0 &&
      waitpid(child, &status, 0) == child;
  posix_spawn_file_actions_destroy(&files);
  return has_ended && WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

std::string CommandTest::Succeed(const Words& arguments) const {
  SCOPED_TRACE(absl::StrJoin(arguments, " "));
  EXPECT_EQ(Execute(arguments), 0);
  EXPECT_EQ(ReadFile(scratch_.Path("stderr")).value(), "");
  return ReadFile(scratch_.Path("stdout")).value();
}

std::string CommandTest::Remarks(const Words& arguments) const {
  EXPECT_EQ(Execute(arguments), 0);
  return ReadFile(scratch_.Path("stderr")).value();
}

std::string CommandTest::Fail(const Words& arguments, int status) const {
  SCOPED_TRACE(absl::StrJoin(arguments, " "));
  EXPECT_EQ(Execute(arguments), status);
  EXPECT_EQ(ReadFile(scratch_.Path("stdout")).value(), "");
  std::string message = ReadFile(scratch_.Path("stderr")).value();
  EXPECT_THAT(message, testing::StartsWith("planish: "));
  return message;
}

std::vector<NamedTensor> CommandTest::Outputs(const Words& arguments) const {
  const std::string path = scratch_.Path("outputs.npz");
  std::filesystem::remove(path);
  Succeed(Words{"run", "--output", path} + arguments);
  return ReadNumpy(path).value_or(std::vector<NamedTensor>());
}

void CommandTest::ExpectAnswer(const Words& arguments, const std::string& answer) const {
  const std::string stem = SampleModel("answers/" + answer);
  const std::vector<NamedTensor> list =
      Outputs(arguments + Words{"--inputs", stem + ".inputs.npz"});
  const std::map<std::string, Tensor> outputs(list.begin(), list.end());
  ASSERT_OK_AND_ASSIGN(const std::vector<NamedTensor> expected, ReadNumpy(stem + ".outputs.npz"));
  EXPECT_EQ(outputs.size(), expected.size());
  for (const auto& [name, tensor] : expected) {
    ASSERT_TRUE(outputs.contains(name)) << name;
    EXPECT_TRUE(TensorsMatch(outputs.at(name), tensor)) << name;
  }
}

std::string CommandTest::WriteInputs(const std::vector<NamedTensor>& inputs) const {
  return scratch_.Write("inputs.npz", SerializeNpz(inputs).value());
}

}  // namespace planish
