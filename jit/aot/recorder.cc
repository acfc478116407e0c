#include "jit/aot/recorder.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "jit/aot/form_bytes.h"
#include "jit/aot/linker.h"
#include "jit/aot/program_key.h"
#include "jit/codegen/dump.h"
#include "jit/codegen/object_code.h"
#include "jit/transforms/pipeline.h"

namespace planish::jit {
namespace {

absl::StatusOr<Image> Generate(absl::Span<const ScheduledNest> nests, const Target& target,
                               ThreadPool& pool) {
  std::vector<NamedNest> named;
  std::vector<std::string> symbols;
  for (const ScheduledNest& nest : nests) {
    named.push_back({symbols.emplace_back(absl::StrCat("nest", named.size())), &nest});
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> objects, CompileToObjects(named, target, pool));
  return Link(objects, symbols);
}

}  // namespace

Recorder::Recorder(const Container& container, const std::vector<NamedTarget>& targets,
                   bool prepack)
    : weights_(container.blobs), prepack_(prepack) {
  for (const NamedTarget& target : targets) sections_.push_back({target});
}

absl::StatusOr<std::unique_ptr<CompiledCluster>> Recorder::Compile(const prim::Program& program,
                                                                   CompileOptions options,
                                                                   ThreadPool& pool) {
  const std::string key = ProgramKey(program, weights_);
  RETURN_IF_ERROR(DumpPrimitives(program, options));
  const std::lock_guard lock(mutex_);
  for (Section& section : sections_) {
    const NamedTarget& target = section.target;
    const bool is_known = section.code.clusters.contains(key);
    if (is_known && !options.dump) continue;
    ASSIGN_OR_RETURN(ScheduledProgram scheduled, ScheduleProgram(program, options, target.target,
                                                                 pool.threads(), packed_, &pool));
    RETURN_IF_ERROR(DumpCode(scheduled, target.target, options, target.name));
    if (is_known) continue;
    AotCluster cluster{ListLaunches(scheduled)};
    section.Add(key, std::move(cluster), std::move(scheduled.nests));
  }
  return nullptr;
}

absl::StatusOr<std::unique_ptr<FreeCluster>> Recorder::CompileFree(const prim::Program& program,
                                                                   const CompileOptions& options,
                                                                   ThreadPool& pool) {
  const std::string key = ProgramKey(program, weights_);
  const std::lock_guard lock(mutex_);
  for (Section& section : sections_) {
    ASSIGN_OR_RETURN(ScheduledProgram scheduled,
                     ScheduleFreeProgram(program, options, section.target.target, packed_, &pool));
    auto [list, free] = ListFreeLaunches(scheduled);
    section.Add(key, {.list = std::move(list), .free = std::move(free)},
                std::move(scheduled.nests));
  }
  return nullptr;
}

void Recorder::Section::Add(const std::string& key, AotCluster cluster,
                            std::vector<ScheduledNest> launched) {
  for (ScheduledNest& nest : launched) {
    const auto [entry, is_new] = positions.try_emplace(CodeKey(nest), nests.size());
    if (is_new) nests.push_back(std::move(nest));
    cluster.functions.push_back(entry->second);
  }
  code.clusters[key] = std::move(cluster);
}

void Recorder::LeaveFormsToSessions() {
  const std::vector<WeightCache::Entry> entries = packed_.Contents();
  // Equal weights in two places share a result. The first place wins, whatever the entries' order.
  const auto place_of = [&](const WeightCache::Entry& entry) {
    return weights_.Find(entry.weights);
  };
  absl::flat_hash_map<const void*, const WeightCache::Entry*> by_result;
  for (const WeightCache::Entry& entry : entries) {
    if (!IsQuickToDerive(entry.form) || !place_of(entry)) continue;
    const WeightCache::Entry*& known = by_result[entry.result.raw()];
    if (known == nullptr || place_of(entry) < place_of(*known)) known = &entry;
  }
  for (Section& section : sections_) {
    for (auto& [key, cluster] : section.code.clusters) {
      std::vector<Buffer>& buffers = cluster.list.buffers;
      for (int i = 0; i < std::ssize(buffers); ++i) {
        const auto found = by_result.find(buffers[i].constant.raw());
        if (found == by_result.end()) continue;
        const auto& [weights, form, result] = *found->second;
        buffers[i].constant = weights;
        cluster.forms[i] = form;
      }
    }
  }
}

absl::Status Recorder::AddCodeTo(Container& container, const OptimizerOptions& options,
                                 ThreadPool& pool) {
  if (!prepack_) LeaveFormsToSessions();
  BlobIndex blobs = weights_;
  for (auto& [target, code, nests, positions] : sections_) {
    code.options = options;
    code.declared_feeds = declared_;
    code.patterns = patterns_;
    ASSIGN_OR_RETURN(code.image, Generate(nests, target.target, pool));
    container.code.push_back({CodeRelease(), std::string(target.name), code.Serialize(blobs)});
  }
  container.blobs = blobs.blobs();
  return absl::OkStatus();
}

NamedTarget DefaultTarget(Precision precision) {
  std::vector<NamedTarget> targets = NamedTargets();
  // Float32 has no use for dots, and its file runs on more CPUs without them.
  std::erase_if(targets, [&](const NamedTarget& each) {
    return precision == Precision::kFloat32 && each.target.resources.has_integer_dots;
  });
  const auto here = std::ranges::find(targets, true, &NamedTarget::runs_here);
  NamedTarget chosen = here != targets.end() ? *here : targets.front();
  const Target host = HostTarget();
  chosen.target.resources.l1_bytes = host.resources.l1_bytes;
  chosen.target.resources.l2_bytes = host.resources.l2_bytes;
  return chosen;
}

}  // namespace planish::jit
