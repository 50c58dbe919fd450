// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/data/fixation_mat.h"

#include <matio.h>

#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <memory>

#include "core/error.h"
#include "core/files.h"
#include "core/text.h"

namespace saliency {
namespace {

size_t length_of(const matvar_t* value) {
  if (value == nullptr || value->data == nullptr) return 0;
  size_t length = 1;
  for (int i = 0; i < value->rank; ++i) length *= value->dims[i];
  return length;
}

// One struct: an element of a struct array, or the content of a cell.
struct Record {
  matvar_t* array;
  size_t index;

  matvar_t* field(const char* name) const {
    matvar_t* value = Mat_VarGetStructFieldByName(array, name, index);
    if (value == nullptr) throw InputError("a struct has no field {}", name);
    return value;
  }
};

std::vector<Record> records_of(matvar_t* value) {
  std::vector<Record> records;
  for (size_t i = 0; i < length_of(value); ++i) {
    if (value->class_type == MAT_C_STRUCT) {
      records.push_back({value, i});
      continue;
    }
    matvar_t* cell =
        value->class_type == MAT_C_CELL ? Mat_VarGetCell(value, static_cast<int>(i)) : value;
    if (length_of(cell) > 0 && cell->class_type != MAT_C_STRUCT)
      throw InputError("a cell does not hold a struct");
    for (size_t k = 0; k < length_of(cell); ++k) records.push_back({cell, k});
  }
  return records;
}

template <typename T>
std::vector<double> widened(const matvar_t* value) {
  const auto* data = static_cast<const T*>(value->data);
  return {data, data + std::min(length_of(value), value->nbytes / sizeof(T))};
}

std::vector<double> numbers_of(const matvar_t* value) {
  if (length_of(value) == 0) return {};
  switch (value->isComplex != 0 ? MAT_C_EMPTY : value->class_type) {
    case MAT_C_DOUBLE:
      return widened<double>(value);
    case MAT_C_SINGLE:
      return widened<float>(value);
    case MAT_C_INT64:
      return widened<int64_t>(value);
    case MAT_C_INT32:
      return widened<int32_t>(value);
    case MAT_C_UINT32:
      return widened<uint32_t>(value);
    case MAT_C_INT16:
      return widened<int16_t>(value);
    case MAT_C_UINT16:
      return widened<uint16_t>(value);
    case MAT_C_UINT8:
      return widened<uint8_t>(value);
    default:
      throw InputError("fix_x and fix_y must be arrays of real numbers");
  }
}

std::string text_of(const matvar_t* value) {
  if (value->class_type != MAT_C_CHAR || length_of(value) == 0)
    throw InputError("img must be a file name");
  const std::string bytes(static_cast<const char*>(value->data), value->nbytes);
  // Two-byte characters are UTF-16, which decode_text() recognises by a byte order mark.
  return decode_text(value->data_size == 2 ? "\xFF\xFE" + bytes : bytes);
}

void add_subject(const Record& subject, Viewing& viewing, size_t& empty) {
  const std::vector<double> xs = numbers_of(subject.field("fix_x"));
  const std::vector<double> ys = numbers_of(subject.field("fix_y"));
  if (xs.size() != ys.size())
    throw InputError("{} has {} fix_x and {} fix_y", viewing.name, xs.size(), ys.size());
  for (size_t i = 0; i < xs.size(); ++i) {
    if (std::abs(xs[i]) < kMaxTableValue && std::abs(ys[i]) < kMaxTableValue) {
      viewing.fixations.push_back({static_cast<float>(xs[i] - 1), static_cast<float>(ys[i] - 1)});
    } else {
      ++empty;
    }
  }
}

// Inflates a variable and discards the result, to check its size and its checksum.
void check_compressed(std::string_view variable) {
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(variable.data()),
                  .avail_in = static_cast<uInt>(variable.size())};
  std::vector<Bytef> scratch(1 << 16);
  int result = inflateInit(&stream);
  while (result == Z_OK && stream.total_out <= kMaxTableBytes) {
    stream.next_out = scratch.data();
    stream.avail_out = scratch.size();
    result = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  if (result == Z_OK) throw InputError("a variable is over the limit of {} bytes", kMaxTableBytes);
  if (result != Z_STREAM_END) throw InputError("the file is damaged: its checksum is wrong");
}

// Checks that a version 5 file is complete, because matio silently returns what it could read of a
// truncated or damaged variable.
void check_whole(std::string_view file) {
  constexpr size_t kHeader = 128;  // Its last two bytes are "IM" in a little-endian file.
  const bool swapped = file.at(kHeader - 2) != 'I';
  std::array<uint32_t, 2> tag{};  // A variable's type and length.
  for (file.remove_prefix(kHeader); file.size() >= sizeof tag; file.remove_prefix(tag[1])) {
    std::memcpy(tag.data(), file.data(), sizeof tag);
    file.remove_prefix(sizeof tag);
    for (uint32_t& word : tag) word = swapped ? std::byteswap(word) : word;
    if (tag[1] > file.size())
      throw InputError("the file is truncated: {} bytes are missing", tag[1] - file.size());
    if (tag[0] == MAT_T_COMPRESSED) check_compressed(file.substr(0, tag[1]));
  }
}

}  // namespace

Gaze read_fixation_mat(const std::filesystem::path& path) {
  if (file_size(path) > kMaxTableBytes)
    throw InputError("the file is over the limit of {} bytes", kMaxTableBytes);
  const std::unique_ptr<mat_t, decltype(&Mat_Close)> file(Mat_Open(path.c_str(), MAT_ACC_RDONLY),
                                                          Mat_Close);
  if (!file) throw InputError("this is not a MATLAB file");
  if (Mat_GetVersion(file.get()) == MAT_FT_MAT5) check_whole(read_file(path, kMaxTableBytes));
  const std::unique_ptr<matvar_t, decltype(&Mat_VarFree)> all(Mat_VarRead(file.get(), "fixations"),
                                                              Mat_VarFree);
  if (!all) throw InputError("no variable named fixations can be read");
  Gaze gaze;
  for (const Record& picture : records_of(all.get())) {
    Viewing viewing{text_of(picture.field("img")), 0, {}};
    for (const Record& subject : records_of(picture.field("subjects")))
      add_subject(subject, viewing, gaze.empty);
    gaze.viewings.push_back(std::move(viewing));
  }
  return gaze;
}

}  // namespace saliency
