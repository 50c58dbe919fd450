// SPDX-License-Identifier: LGPL-2.1-or-later

#include "model/model_file.h"

#include <Eigen/Core>
#include <bit>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include <fmt/ranges.h>
#include "core/error.h"
#include "core/files.h"
#include "core/text.h"

namespace saliency {
namespace {

using nlohmann::json;

static_assert(std::endian::native == std::endian::little, "tensors are copied as they are stored");

constexpr std::string_view kFormat = "gst-saliency";
constexpr std::string_view kChecksum = "sha256";
constexpr size_t kDigestBytes = 32;
constexpr size_t kMaxHeaderBytes = size_t{1} << 20;
constexpr float kLargestValue = 1e6F;
constexpr std::string_view kScaleSuffix = ".scale";

struct NumberType {
  std::string_view name;  // As safetensors spells it.
  size_t bytes;
};
// In the order of Storage.
constexpr std::array<NumberType, 3> kNumberTypes{{{"F32", 4}, {"F16", 2}, {"I8", 1}}};

template <typename Number>
void read_numbers(std::string_view bytes, std::vector<float>& values) {
  values.resize(bytes.size() / sizeof(Number));
  for (size_t i = 0; i < values.size(); ++i) {
    std::array<char, sizeof(Number)> stored{};
    bytes.copy(stored.data(), stored.size(), i * sizeof(Number));
    values[i] = static_cast<float>(std::bit_cast<Number>(stored));
  }
}

template <typename Number>
void append_numbers(std::span<const float> values, std::string& bytes) {
  for (const float value : values) {
    const auto stored = std::bit_cast<std::array<char, sizeof(Number)>>(static_cast<Number>(value));
    bytes.append(stored.data(), stored.size());
  }
}

json parse_header(std::string_view bytes, std::string_view& data) {
  uint64_t length = 0;
  if (bytes.size() <= sizeof length)
    throw InputError("the file is truncated: it has {} bytes", bytes.size());
  std::memcpy(&length, bytes.data(), sizeof length);
  bytes.remove_prefix(sizeof length);
  if (length > kMaxHeaderBytes || bytes.front() != '{')
    throw InputError("this is not a model file");
  if (length > bytes.size()) throw InputError("the file is truncated inside its header");
  data = bytes.substr(length);
  return json::parse(bytes.substr(0, length), [](int depth, json::parse_event_t, json&) {
    if (depth > 4) throw InputError("the file is corrupt: its header is nested too deeply");
    return true;
  });
}

// Gives what `read(header, data)` does, with the JSON library's errors as our own.
template <typename Read>
auto with_header(std::string_view bytes, const Read& read) {
  try {
    std::string_view data;
    const json header = parse_header(bytes, data);
    return read(header, data);
  } catch (const json::exception& error) {
    throw InputError("the file is corrupt: its header cannot be read (JSON error {})", error.id);
  }
}

Settings read_metadata(const json& header) {
  Settings metadata;
  const json entries = header.value("__metadata__", json::object());
  for (const auto& [key, value] : entries.items()) metadata.set(key, value.get<std::string>());
  if (metadata.text("format", "") != kFormat) {
    throw InputError("this safetensors file is not a gst-saliency model");
  }
  if (const int version = metadata.integer("format_version", {1, INT32_MAX});
      version > kFormatVersion) {
    throw InputError(
        "the file is too new: it has format version {}, and this release reads up to {}", version,
        kFormatVersion);
  }
  return metadata;
}

void verify(const json& header, std::string_view bytes, std::string_view data) {
  const auto end = header.at(kChecksum).at("data_offsets").at(1).get<uint64_t>();
  if (end > data.size())
    throw InputError("the file is truncated: {} bytes are missing", end - data.size());
  const size_t covered = bytes.size() - kDigestBytes;
  if (end != data.size() || end < kDigestBytes ||
      sha256(bytes.substr(0, covered)) != bytes.substr(covered)) {
    throw InputError("the file is corrupt: its checksum does not match");
  }
}

// `unclaimed` counts down the bytes left for tensors, so that overlaps cannot multiply the memory.
Array read_tensor(const std::string& name, const json& entry, std::string_view data,
                  size_t& unclaimed) {
  const auto* type =
      std::ranges::find(kNumberTypes, entry.at("dtype").get<std::string>(), &NumberType::name);
  if (type == kNumberTypes.end())
    throw InputError("the tensor {} is not float32, float16 or int8", name);
  const auto offset = [&](int which) {
    const json& value = entry.at("data_offsets").at(which);
    return value.is_number_unsigned() ? value.get<uint64_t>() : UINT64_MAX;
  };
  const uint64_t begin = offset(0);
  const uint64_t end = offset(1);
  if (begin >= end || end > data.size() || end - begin > unclaimed) {
    throw InputError("the tensor {} does not fit in the file", name);
  }
  unclaimed -= end - begin;

  Array tensor{.storage = static_cast<Storage>(type - kNumberTypes.begin())};
  auto declared = static_cast<double>(type->bytes);
  for (const json& side : entry.at("shape")) {
    if (!side.is_number_unsigned() || side > INT32_MAX)
      throw InputError("the tensor {} has a bad shape", name);
    tensor.shape.push_back(side.get<int>());
    declared *= tensor.shape.back();
  }
  if (declared != static_cast<double>(end - begin)) {
    throw InputError("the tensor {} has {} bytes, which disagrees with its shape", name,
                     end - begin);
  }
  constexpr std::array kReaders{read_numbers<float>, read_numbers<Eigen::half>,
                                read_numbers<int8_t>};
  kReaders.at(type - kNumberTypes.begin())(data.substr(begin, end - begin), tensor.values);
  return tensor;
}

// Turns whole numbers into the values that they stand for, and drops their scales.
void apply_scales(ModelFile& file) {
  std::vector<std::string> scales_used;
  for (auto& [name, tensor] : file.tensors) {
    if (tensor.storage != Storage::kInt8) continue;
    const std::string& scale_name = scales_used.emplace_back(name + std::string(kScaleSuffix));
    const std::vector<float>& scales =
        file.tensor(scale_name, {tensor.shape.empty() ? 1 : tensor.shape.back()});
    for (size_t i = 0; i < tensor.values.size(); ++i) tensor.values[i] *= scales[i % scales.size()];
  }
  for (const std::string& name : scales_used) file.tensors.erase(name);
}

void check_values(const std::string& name, const Array& tensor) {
  if (!std::ranges::all_of(tensor.values,
                           [](float value) { return std::abs(value) <= kLargestValue; }))
    throw InputError("the tensor {} has a value that is NaN, infinite or beyond {}", name,
                     kLargestValue);
}

void write_tensor(const std::string& name, Array tensor, json& header, std::string& data) {
  if (tensor.storage == Storage::kInt8) {
    const int channels = tensor.shape.empty() ? 1 : tensor.shape.back();
    std::vector<float> scales(channels, std::numeric_limits<float>::min());
    for (size_t i = 0; i < tensor.values.size(); ++i)
      scales[i % channels] = std::max(scales[i % channels], std::abs(tensor.values[i]) / INT8_MAX);
    for (size_t i = 0; i < tensor.values.size(); ++i)
      tensor.values[i] = std::round(tensor.values[i] / scales[i % channels]);
    write_tensor(name + std::string(kScaleSuffix), {{channels}, scales}, header, data);
  }
  constexpr std::array kWriters{append_numbers<float>, append_numbers<Eigen::half>,
                                append_numbers<int8_t>};
  const auto type = static_cast<size_t>(tensor.storage);
  const size_t begin = data.size();
  kWriters.at(type)(tensor.values, data);
  header[name] = {{"dtype", kNumberTypes.at(type).name},
                  {"shape", tensor.shape},
                  {"data_offsets", {begin, data.size()}}};
}

}  // namespace

size_t bytes_of(Storage storage) {
  return kNumberTypes.at(static_cast<size_t>(storage)).bytes;
}

const std::vector<float>& ModelFile::tensor(const std::string& name,
                                            const std::vector<int>& shape) const {
  const auto found = tensors.find(name);
  if (found == tensors.end()) throw InputError("the tensor {} is missing", name);
  if (found->second.shape != shape) {
    throw InputError("the tensor {} has the shape [{}], where [{}] is needed", name,
                     fmt::join(found->second.shape, ", "), fmt::join(shape, ", "));
  }
  return found->second.values;
}

std::string ModelFile::serialise() const {
  json header;
  header["__metadata__"] = metadata.values();
  header["__metadata__"]["format"] = kFormat;
  header["__metadata__"]["format_version"] = std::to_string(version());
  std::string data;
  for (const auto& [name, tensor] : tensors) write_tensor(name, tensor, header, data);
  header[kChecksum] = {{"dtype", "U8"},
                       {"shape", {kDigestBytes}},
                       {"data_offsets", {data.size(), data.size() + kDigestBytes}}};
  std::string text = header.dump(-1, ' ', false, json::error_handler_t::replace);
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const uint64_t length = text.size();
  const std::string bytes =
      std::string(reinterpret_cast<const char*>(&length), sizeof length) + text + data;
  return bytes + sha256(bytes);
}

ModelFile ModelFile::parse(std::string_view bytes) {
  return with_header(bytes, [&](const json& header, std::string_view data) {
    ModelFile file{read_metadata(header), {}};
    verify(header, bytes, data);
    size_t unclaimed = data.size();
    for (const auto& [name, entry] : header.items()) {
      if (name == "__metadata__" || name == kChecksum) continue;
      file.tensors[name] = read_tensor(name, entry, data, unclaimed);
    }
    apply_scales(file);
    for (const auto& [name, tensor] : file.tensors) check_values(name, tensor);
    return file;
  });
}

std::map<std::string, Array> read_tensors(std::string_view bytes,
                                          const std::set<std::string>& names) {
  return with_header(bytes, [&](const json& header, std::string_view data) {
    std::map<std::string, Array> tensors;
    size_t unclaimed = data.size();
    for (const auto& [name, entry] : header.items()) {
      if (!names.contains(folded(name))) continue;
      const Array& tensor = tensors[folded(name)] = read_tensor(name, entry, data, unclaimed);
      if (tensor.storage == Storage::kInt8)
        throw InputError("the tensor {} is not of floats", name);
      check_values(name, tensor);
    }
    return tensors;
  });
}

}  // namespace saliency
