// Reads a binary NodeDef from a stream, and sends its weights straight to a weight file.
#pragma once

#include <string>
#include <vector>

#include "core/shared_bytes.h"
#include "google/protobuf/io/coded_stream.h"

namespace planish {

// The stream is at the node's length, and has a limit. A large tensor's content becomes one more of
// `blobs` if it can have a file, and the tensor in `node` then refers to that, as in a .planish
// file. False if the stream is malformed or the file can't be written.
bool ReadNodeWithBlobs(google::protobuf::io::CodedInputStream& stream, std::string& node,
                       std::vector<SharedBytes>& blobs);

}  // namespace planish
