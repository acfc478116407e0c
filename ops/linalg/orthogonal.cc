// Decompositions by reflections and rotations. Their vectors are unique only up to sign or phase,
// in which they may differ from TensorFlow's.

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <optional>

#include "core/status.h"
#include "ops/linalg/householder.h"
#include "ops/linalg/register.h"
#include "ops/linalg/svd.h"

namespace planish::linalg {
namespace {

using Sizes = absl::Span<const MatrixSize>;

// An unknown size is below every other, so it carries over.
int64_t ShorterSide(MatrixSize size) { return std::min(size.rows, size.columns); }

EntryShapes QrShapes(const AttrMap& attrs, Sizes sizes) {
  const auto [rows, columns] = sizes[0];
  const int64_t width = attrs.Bool("full_matrices") ? rows : ShorterSide(sizes[0]);
  return {{Dims{rows, width}, Dims{width, columns}}};
}

template <typename T>
absl::Status Qr(const Problem& problem) {
  const auto& [data, rows, columns] = problem.inputs[0];
  const int64_t width = problem.attrs.Bool("full_matrices") ? rows : std::min(rows, columns);
  const auto [q, r] = QrFactors<T>::Of(InputOf<T>(problem, 0), width, *problem.pool);
  Store<T>(problem, 0, q);
  Store<T>(problem, 1, r);
  return absl::OkStatus();
}

EntryShapes SvdShapes(const AttrMap& attrs, Sizes sizes) {
  const auto [rows, columns] = sizes[0];
  const int64_t count = ShorterSide(sizes[0]);
  if (!attrs.Bool("compute_uv")) return {{Dims{count}, std::nullopt, std::nullopt}};
  const bool is_full = attrs.Bool("full_matrices");
  return {
      {Dims{count}, Dims{rows, is_full ? rows : count}, Dims{columns, is_full ? columns : count}}};
}

template <typename T>
absl::Status Svd(const Problem& problem) {
  using enum SingularVectors;
  const SingularVectors vectors = !problem.attrs.Bool("compute_uv")     ? kNone
                                  : problem.attrs.Bool("full_matrices") ? kFull
                                                                        : kThin;
  ASSIGN_OR_RETURN(const auto factors,
                   SvdFactors<T>::Of(InputOf<T>(problem, 0), vectors, *problem.pool));
  Store<T>(problem, 0, factors.s.template cast<T>());
  if (vectors == kNone) return absl::OkStatus();
  Store<T>(problem, 1, factors.u);
  Store<T>(problem, 2, factors.v);
  return absl::OkStatus();
}

EntryShapes EigShapes(const AttrMap& attrs, Sizes sizes) {
  ASSIGN_OR_RETURN(const int64_t side, SquareSide(sizes[0]));
  if (!attrs.Bool("compute_v")) return {{Dims{side}, std::nullopt}};
  return {{Dims{side}, Dims{side, side}}};
}

// Only the lower triangle is read. The values rise.
template <typename T>
absl::Status SelfAdjointEig(const Problem& problem) {
  const bool wants_vectors = problem.attrs.Bool("compute_v");
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixX<T>> solver(
      InputOf<T>(problem, 0), wants_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return InvalidArgument("the eigenvalues did not converge");
  Store<T>(problem, 0, solver.eigenvalues().transpose().template cast<T>());
  if (wants_vectors) Store<T>(problem, 1, solver.eigenvectors());
  return absl::OkStatus();
}

}  // namespace

void RegisterOrthogonalOps(OpTable& ops) {
  Add(ops, {.name = "Qr",
            .declaration = "(input: T) -> (q: T, r: T) {full_matrices: bool = false}",
            .shapes = QrShapes,
            .single = Qr<float>,
            .real = Qr<double>,
            .complex = Qr<Complex>});
  Add(ops, {.name = "Svd",
            .declaration = R"((input: T) -> (s: T, u: T, v: T)
                {compute_uv: bool = true, full_matrices: bool = false})",
            .has_batch_alias = true,
            .shapes = SvdShapes,
            .real = Svd<double>,
            .complex = Svd<Complex>});
  Add(ops, {.name = "SelfAdjointEigV2",
            .declaration = "(input: T) -> (e: T, v: T) {compute_v: bool = true}",
            .has_batch_alias = true,
            .can_be_stopped = false,
            .shapes = EigShapes,
            .real = SelfAdjointEig<double>,
            .complex = SelfAdjointEig<Complex>});
}

}  // namespace planish::linalg
