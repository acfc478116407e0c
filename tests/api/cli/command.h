// Runs the planish program, as a user's shell would.
#pragma once

#include <string>
#include <vector>

#include "formats/numpy/numpy.h"
#include "gmock/gmock.h"
#include "tests/support/scratch_folder.h"

namespace planish {

using Words = std::vector<std::string>;

// A run of a sample model for which TensorFlow's outputs are on file.
struct SampleRun {
  // Among the files in answers/.
  std::string answer;
  std::string model;
  // These choose the graph and its variables, and then what to compute.
  Words loading;
  Words selection;
};
std::vector<SampleRun> SampleRuns();
void PrintTo(const SampleRun& run, std::ostream* stream);

Words operator+(Words first, const Words& second);

class CommandTest : public testing::Test {
 protected:
  // Expects success and no message. Returns the standard output.
  std::string Succeed(const Words& arguments) const;
  // Expects success. Returns the standard error.
  std::string Remarks(const Words& arguments) const;
  // Expects this status, and no output but a message, which it returns.
  std::string Fail(const Words& arguments, int status = 1) const;

  // What `planish run` writes.
  std::vector<NamedTensor> Outputs(const Words& arguments) const;
  void ExpectAnswer(const Words& arguments, const std::string& answer) const;

  std::string WriteInputs(const std::vector<NamedTensor>& inputs) const;

  // Leaves what it printed in the files "stdout" and "stderr". After a signal it returns -1.
  int Execute(const Words& arguments) const;

  const ScratchFolder scratch_;
  // A command that starts the program, such as `timeout 10`.
  Words launcher_;
};

}  // namespace planish
