// SPDX-License-Identifier: LGPL-2.1-or-later

#include "encoder/negotiation.h"

#include <optional>

#include "core/error.h"

namespace saliency::gst {
namespace {

std::optional<Choice> first_choice(std::span<const Profile> profiles, const GstCaps* allowed,
                                   const GstVideoFormatInfo& format) {
  for (guint i = 0; i < gst_caps_get_size(allowed); ++i) {
    for (const Profile& profile : profiles) {
      const Choice choice{profile, gst_caps_get_structure(allowed, i)};
      if (profile.carries(format) && choice.allows("profile", profile.name)) return choice;
    }
  }
  return {};
}

}  // namespace

Chroma chroma_of(const GstVideoFormatInfo& format) {
  if (GST_VIDEO_FORMAT_INFO_IS_GRAY(&format)) return Chroma::kNone;
  if (format.h_sub[1] > 0) return Chroma::k420;
  return format.w_sub[1] > 0 ? Chroma::k422 : Chroma::k444;
}

bool Profile::carries(const GstVideoFormatInfo& format) const {
  const Chroma chroma = chroma_of(format);
  return static_cast<int>(format.depth[0]) <= depth && chroma >= least_chroma &&
         chroma <= most_chroma;
}

bool Choice::allows(const char* field, const char* value) const {
  const Owned<GstStructure> asked(
      gst_structure_new(gst_structure_get_name(wanted), field, G_TYPE_STRING, value, nullptr));
  return gst_structure_can_intersect(wanted, asked.get());
}

void Choice::label(GstCaps* caps) const {
  const char* own = gst_structure_get_string(gst_caps_get_structure(caps, 0), "profile");
  if (own == nullptr || !allows("profile", own))
    gst_caps_set_simple(caps, "profile", G_TYPE_STRING, profile.name, nullptr);
}

std::string CodecFormats::coded_caps() const {
  std::string names;
  for (const Profile& profile : profiles)
    names += fmt::format("{}\"{}\"", names.empty() ? "" : ", ", profile.name);
  return fmt::format(
      "{0}, width = (int) [ {1}, {2} ], height = (int) [ {1}, {3} ], "
      "framerate = (fraction) [ 0, max ], profile = (string) {{ {4} }}",
      coded, least_side, most_size.width, most_size.height, names);
}

Owned<GstCaps> CodecFormats::raw_caps(const GstCaps* allowed) const {
  // A subsampled side must be even.
  const auto sides = [this](int most, guint shift) {
    return fmt::format("(int) [ {}, {}, {} ]", std::max(least_side, 1 << shift), most, 1 << shift);
  };
  Owned<GstCaps> caps(gst_caps_new_empty());
  for (const GstVideoFormat format : raw) {
    const GstVideoFormatInfo& info = *gst_video_format_get_info(format);
    if (allowed != nullptr && !first_choice(profiles, allowed, info)) continue;
    const std::string text = fmt::format(
        "video/x-raw, format = (string) {}, width = {}, height = {}, "
        "framerate = (fraction) [ 0, max ]",
        info.name, sides(most_size.width, info.w_sub[1]), sides(most_size.height, info.h_sub[1]));
    gst_caps_append(caps.get(), gst_caps_from_string(text.c_str()));
  }
  return caps;
}

Choice CodecFormats::choose(const GstCaps* allowed, const GstVideoFormatInfo& format) const {
  if (const auto choice = first_choice(profiles, allowed, format)) return *choice;
  throw InputError("no profile that downstream takes can carry {}", format.name);
}

}  // namespace saliency::gst
