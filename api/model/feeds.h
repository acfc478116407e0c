// Converts the values that a user feeds to the dtypes that a model takes.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "core/tensor.h"

namespace planish {

// Converts as TensorFlow's feed_dict does, which rounds to the nearest float and drops a fraction,
// but refuses to drop an imaginary part or to wrap an integer around. A tensor without elements
// converts to anything, and one that has the dtype is returned as it is.
absl::StatusOr<Tensor> ConvertFeed(const Tensor& tensor, DType dtype);

// Converts each feed to the dtype of its type. An error begins "feed 'NAME'". The spans must be
// equally long.
absl::Status ConvertFeeds(absl::Span<const std::string> names, absl::Span<const TensorType> types,
                          absl::Span<Tensor> feeds);

}  // namespace planish
