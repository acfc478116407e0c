#include "primitives/text/syntax.h"

#include <cstring>
#include <limits>
#include <optional>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "graph/text/attr_syntax.h"
#include "primitives/opcode_rules.h"

namespace planish::prim {
namespace {

constexpr char kElided[] = "{...}";
constexpr absl::string_view kSymbolNames[SymInt::kMaxSymbols] = {"s0", "s1", "s2", "s3",
                                                                 "s4", "s5", "s6", "s7"};
constexpr size_t kMaxDegree = 8;
constexpr int64_t kMaxInt = int64_t{1} << 60;
constexpr absl::string_view kPartNames[] = {"words",       "scales",    "sums",      "mean_results",
                                            "mean_errors", "row_codes", "row_scales"};

}  // namespace

std::string PrintOperands(absl::Span<const int> ids) {
  return absl::StrCat("(", ids.empty() ? "" : "%", absl::StrJoin(ids, ", %"), ")");
}

std::string PrintConstant(const Tensor& value, int64_t max_elements) {
  return value.size() > max_elements ? value.type().ToString() + kElided : PrintTensor(value);
}

std::string PrintMatrix(const Matrix& matrix) {
  return PrintTensor(Tensor::Of<double>({matrix.rows, matrix.columns}, matrix.values));
}

std::string PrintTransform(const Transform& transform) {
  const auto& [matrix, outer, inner] = transform;
  return absl::StrCat("{matrix = ", PrintMatrix(matrix), ", outer = ", outer.ToString(),
                      ", inner = ", inner, "}");
}

std::string PrintView(const SymView& view) {
  const auto& [dims, strides, offset] = view;
  return absl::StrCat("{dims = [", absl::StrJoin(dims, ", ", absl::StreamFormatter()),
                      "], strides = [", absl::StrJoin(strides, ", ", absl::StreamFormatter()), "]",
                      offset != 0 ? absl::StrCat(", offset = ", offset.ToString()) : "", "}");
}

std::string PrintEncode(const Encode& encode) {
  const auto& [precision, part, batch, taps, channels, columns, calibration] = encode;
  const auto& [means, factors] = calibration;
  const auto print = [](const char* name, const std::vector<float>& values) {
    return values.empty() ? "" : name + PrintTensor(Tensor::Vector<float>(values));
  };
  return absl::StrCat("{precision = ", PrecisionName(precision),
                      ", part = ", kPartNames[static_cast<int>(part)], ", batch = ", batch,
                      ", taps = ", taps, ", channels = ", channels, ", columns = ", columns,
                      print(", means = ", means), print(", factors = ", factors), "}");
}

std::string PrintDecode(const Decode& decode) {
  return absl::StrCat("{values = ", PrintTensor(Tensor::Vector<float>(decode.values)), "}");
}

std::string PrintSource(int source) {
  return source == 0 ? "" : absl::StrCat(" from(", source, ")");
}

std::string PrintComment(absl::string_view text) { return "# " + absl::Utf8SafeCEscape(text); }

void TextReader::Fail(absl::string_view message) {
  if (status_.ok()) status_ = scanner_.Error(message);
}

void TextReader::Expect(absl::string_view token) {
  if (status_.ok()) status_ = scanner_.Expect(token);
}

void TextReader::ExpectEnd() {
  if (!scanner_.AtEnd()) Fail("expected the end of the text");
}

void TextReader::ReadList(absl::string_view open, absl::string_view close,
                          absl::FunctionRef<void()> item) {
  status_.Update(scanner_.ReadList(open, close, [&] {
    item();
    return status_;
  }));
}

TextReader& TextReader::Field(absl::string_view opening, absl::string_view name) {
  for (const absl::string_view token : {opening, name, absl::string_view("=")}) Expect(token);
  return *this;
}

std::string TextReader::ReadWord() { return Take(scanner_.ReadWord()); }

std::string TextReader::ReadName() {
  Expect("%");
  return ReadWord();
}

void TextReader::Define(const std::string& name, Names& names) {
  if (!names.emplace(name, names.size()).second)
    Fail(absl::StrCat("'", name, "' is defined twice"));
}

int TextReader::ReadUse(const Names& names) {
  const std::string name = ReadName();
  const auto found = names.find(name);
  if (found != names.end()) return found->second;
  Fail(absl::StrCat("%", name, " is not defined"));
  return 0;
}

int64_t TextReader::ToInt(absl::string_view word) {
  int64_t value = 0;
  if (absl::SimpleAtoi(word, &value) && value >= -kMaxInt && value <= kMaxInt) return value;
  Fail(absl::StrCat("'", word, "' is not an integer of up to 60 bits"));
  return 0;
}

int TextReader::ReadIndex() {
  const int64_t value = ReadInt();
  if (value >= 0 && value <= std::numeric_limits<int>::max()) return static_cast<int>(value);
  Fail(absl::StrCat(value, " is out of range"));
  return 0;
}

Dims TextReader::ReadInts() {
  Dims values;
  ReadList("[", "]", [&] { values.push_back(ReadInt()); });
  return values;
}

SymInt TextReader::ReadSize() {
  std::vector<SymInt::Term> terms;
  for (int64_t sign = 1; sign != 0; sign = Consume("+") ? 1 : Consume("-") ? -1 : 0) {
    SymInt::Term& term = terms.emplace_back(SymInt::Term{.coefficient = sign * ReadInt()});
    while (term.symbols.size() < kMaxDegree && Consume("*"))
      term.symbols.push_back(ReadChoice(kSymbolNames));
    std::ranges::sort(term.symbols);
  }
  return SymInt::Sum(std::move(terms));
}

SymDims TextReader::ReadSizes() {
  SymDims sizes;
  ReadList("[", "]", [&] { sizes.push_back(ReadSize()); });
  return sizes;
}

DType TextReader::ReadDType() {
  const std::string word = ReadWord();
  const std::optional<DType> dtype = ParseDType(word);
  if (dtype && IsCompilable(*dtype)) return *dtype;
  Fail(absl::StrCat("'", word, "' is not a type that is compiled"));
  return DType::kFloat32;
}

Opcode TextReader::ReadOpcode() {
  const std::string word = ReadWord();
  const std::optional<Opcode> opcode = ParseOpcode(word);
  if (!opcode) Fail(absl::StrCat("'", word, "' is not an operation"));
  return opcode.value_or(Opcode::kAdd);
}

Tensor TextReader::ReadConstant() {
  TextReader ahead = *this;
  const DType dtype = ahead.ReadDType();
  const Shape shape = ahead.Take(CheckedShape(ahead.ReadInts()));
  if (ahead.status_.ok() && !ahead.Consume(kElided)) {
    const absl::StatusOr<Attr> attr = ParseAttr(scanner_);
    status_.Update(attr.status());
    return attr.ok() ? attr->as<Tensor>() : Tensor();
  }
  *this = ahead;
  if (!status_.ok()) return {};
  Tensor zeros = Take(Tensor::Allocate(dtype, shape));
  if (zeros.size() > 0) std::memset(zeros.mutable_raw(), 0, zeros.byte_size());
  return zeros;
}

Matrix TextReader::ReadMatrix() {
  const Tensor tensor = ReadConstant();
  if (tensor.dtype() != DType::kFloat64 || tensor.shape().rank() != 2) {
    Fail("a matrix is float64, with two axes");
    return {};
  }
  const absl::Span<const double> values = tensor.values<double>();
  return {tensor.shape()[0], tensor.shape()[1], {values.begin(), values.end()}};
}

Transform TextReader::ReadTransform() {
  Transform transform{Field("{", "matrix").ReadMatrix(), Field(",", "outer").ReadSize(),
                      Field(",", "inner").ReadInt()};
  Expect("}");
  return transform;
}

SymView TextReader::ReadView() {
  SymView view{Field("{", "dims").ReadSizes(), Field(",", "strides").ReadSizes()};
  if (Peek(",")) view.offset = Field(",", "offset").ReadSize();
  Expect("}");
  return view;
}

int TextReader::ReadChoice(absl::Span<const absl::string_view> names) {
  const std::string word = ReadWord();
  const auto found = std::ranges::find(names, word);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  Fail(absl::StrCat("'", word, "' is not one of ", absl::StrJoin(names, ", ")));
  return 0;
}

Encode TextReader::ReadEncode() {
  Encode encode{static_cast<Precision>(Field("{", "precision").ReadChoice(kPrecisionNames)),
                static_cast<Encode::Part>(Field(",", "part").ReadChoice(kPartNames)),
                Field(",", "batch").ReadInt(),
                Field(",", "taps").ReadInt(),
                Field(",", "channels").ReadInt(),
                Field(",", "columns").ReadInt()};
  const auto read_floats = [&](const char* name) -> std::vector<float> {
    const Tensor values = Field(",", name).ReadConstant();
    if (values.dtype() == DType::kFloat32)
      return {values.values<float>().begin(), values.values<float>().end()};
    Fail(absl::StrCat("the ", name, " are float32"));
    return {};
  };
  if (Peek(",")) encode.calibration = {read_floats("means"), read_floats("factors")};
  Expect("}");
  return encode;
}

Decode TextReader::ReadDecode() {
  const Tensor values = Field("{", "values").ReadConstant();
  Expect("}");
  if (values.dtype() == DType::kFloat32)
    return {{values.data<float>(), values.data<float>() + values.size()}};
  Fail("decoded values are float32");
  return {};
}

int TextReader::ReadSource() {
  if (!Consume("from")) return 0;
  Expect("(");
  const int source = ReadIndex();
  Expect(")");
  return source;
}

}  // namespace planish::prim
