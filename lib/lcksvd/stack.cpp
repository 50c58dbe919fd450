// SPDX-License-Identifier: LGPL-2.1-or-later

#include "lcksvd/stack.h"

#include <utility>

#include "core/error.h"
#include "features/extractor.h"

namespace saliency {
namespace {

constexpr size_t kMostLayers = 12;  // In one list.
constexpr int kMostAtoms = 128;
constexpr int kUsualAtoms = 32;
constexpr int kLargestDilation = 8;

// "1x1", "3x3" or "5x5", then "/2" or the like for a dilation, as options of a conv.
std::optional<std::string> window_options(std::string_view word) {
  for (const int side : {1, 3, 5}) {
    if (word == fmt::format("{0}x{0}", side)) return fmt::format("size={}", side);
    for (int dilation = 2; dilation <= kLargestDilation; ++dilation) {
      if (word == fmt::format("{0}x{0}/{1}", side, dilation))
        return fmt::format("size={} dilation={}", side, dilation);
    }
  }
  return {};
}

class StackWriter {
 public:
  explicit StackWriter(const Settings& stack)
      : stack_(stack), atoms_(stack.integer("stack.atoms", {kLanes, kMostAtoms, kUsualAtoms})) {
    if (atoms_ % kLanes != 0)
      throw InputError("stack.atoms is {}; it must be a multiple of {}", atoms_, kLanes);
  }

  Settings write() {
    const FeatureSpec features = FeatureSpec::read(stack_);
    features.write(graph_);
    const bool motion = stack_.flag("stack.motion", false);
    std::string coarser_codes;
    std::string coarser_map;
    for (int scale = FeatureSpec::kCoarsestScale; scale >= features.finest_scale(); --scale) {
      const std::string own = fmt::format("scale-{}", scale);
      const std::string prefix = own + ".";
      std::string codes =
          add(prefix + "input", "conv features-{}{} channels={} activation=relu weights=input",
              scale, motion ? fmt::format(" motion-{}", scale) : "", atoms_);
      codes = add_list("shared", prefix, codes);
      if (!coarser_codes.empty()) codes = add_merger(prefix, coarser_codes, codes);
      coarser_codes = codes = add_list(own, "", codes);

      const std::string above =
          coarser_map.empty()
              ? ""
              : " add=" + add(prefix + "above", "resize {} like={}", coarser_map, codes);
      coarser_map =
          add(scale == features.finest_scale() ? "map" : prefix + "map",
              "conv {} channels=1 bias=false spread=0.1 weights={}.readout{}", codes, own, above);
    }
    // The layers of scales that are left out may stay in a recipe.
    for (int scale = FeatureSpec().finest_scale(); scale < features.finest_scale(); ++scale)
      stack_.words(fmt::format("stack.scale-{}", scale));
    return graph_;
  }

 private:
  template <typename... Args>
  std::string add(const std::string& name, fmt::format_string<Args...> text, Args&&... args) {
    graph_.set("network." + name, fmt::format(text, std::forward<Args>(args)...));
    return name;
  }

  // Adds the next coarser scale's codes, enlarged, to this scale's.
  std::string add_merger(const std::string& prefix, const std::string& coarser,
                         const std::string& codes) {
    return add(prefix + "merged", "resize {0} like={1} method=nearest add={1}", coarser, codes);
  }

  // Adds the dictionaries of the key "stack.LIST" after `codes`, and gives the last one's name.
  std::string add_list(const std::string& list, const std::string& prefix, std::string codes) {
    constexpr std::string_view kSeesMean = "+mean";
    const std::string key = "stack." + list;
    const std::vector<std::string> words = stack_.words(key);
    if (words.size() > kMostLayers) throw InputError("{} has over {} layers", key, kMostLayers);
    for (size_t i = 0; i < words.size(); ++i) {
      const std::string_view word = words[i];
      const bool sees_mean = word.ends_with(kSeesMean);
      const auto window =
          window_options(word.substr(0, word.size() - (sees_mean ? kSeesMean.size() : 0)));
      if (!window) {
        throw InputError(
            "{} has the layer \"{}\"; layers are written like 1x1, 3x3, 3x3/2 or 3x3+mean", key,
            word);
      }
      const std::string weights = fmt::format("{}.{}", list, i);
      const std::string name = prefix + weights;
      std::string addends = codes;
      // The mean code of the whole picture lets a cell be judged against all else in view.
      if (sees_mean) {
        addends += ',';
        addends +=
            add(name + ".context", "conv {} channels={} bias=false spread=0 weights={}.context",
                add(name + ".mean", "mean {}", codes), atoms_, weights);
      }
      codes = add(name, "conv {} channels={} {} add={} activation=relu weights={}", codes, atoms_,
                  *window, addends, weights);
    }
    return codes;
  }

  const Settings& stack_;
  int atoms_;
  Settings graph_;
};

}  // namespace

Settings expand_stack(const Settings& settings) {
  return StackWriter(settings).write();
}

void upgrade_stack(ModelFile& file) {
  Settings metadata = expand_stack(file.metadata);
  for (const auto& [key, value] : file.metadata.values()) {
    if (!key.starts_with("stack.") && !key.starts_with("network.")) metadata.set(key, value);
  }
  metadata.set("format_version", 2);
  file.metadata = std::move(metadata);

  // Contexts and read-outs are now 1x1 convolutions like any other.
  for (auto& [name, tensor] : std::exchange(file.tensors, {})) {
    std::string renamed = name;
    if (name.ends_with(".atoms")) renamed.replace(name.rfind('.'), std::string::npos, ".weights");
    if (name.ends_with(".readout")) tensor.shape.push_back(1);
    if (name.ends_with(".readout") || name.ends_with(".context")) {
      tensor.shape.insert(tensor.shape.begin(), {1, 1});
      renamed += ".weights";
    }
    file.tensors[renamed] = std::move(tensor);
  }
}

}  // namespace saliency
