// SPDX-License-Identifier: LGPL-2.1-or-later

#include <nlohmann/json.hpp>

#include "analysis/registry.h"
#include "commands.h"
#include "core/error.h"
#include "media/pictures.h"
#include "trainer/scores/contact_sheet.h"
#include "trainer/scores/evaluation.h"

namespace saliency::tool {
namespace {

nlohmann::ordered_json json_of(const Scores& scores) {
  return {{"auc", scores.auc}, {"sauc", scores.sauc}, {"nss", scores.nss},
          {"cc", scores.cc},   {"sim", scores.sim},   {"kl", scores.kl}};
}

void print_row(std::string_view name, const Scores& scores) {
  fmt::print("{:12}{:7.3f}{:7.3f}{:7.3f}{:7.3f}{:7.3f}{:7.3f}\n", name, scores.auc, scores.sauc,
             scores.nss, scores.cc, scores.sim, scores.kl);
}

}  // namespace

void eval(Options& options) {
  std::string name;
  AnalyserOptions analysis;
  std::string data;
  std::string sheet;
  bool json = false;
  bool force = false;
  double degree = 0;
  options.add_analysis(name, analysis);
  options.add("data", "A data set of pictures or clips with gaze", "DIR", data);
  options.add("degree", "Pixels in a degree of visual angle: the blur of the fixation density", 1,
              1000, degree);
  options.add("json", "Print JSON in place of a table", json);
  options.add("contact-sheet", "Draw the best and worst pictures with their maps and fixations",
              "FILE", sheet);
  options.add_force(force);
  if (!options.parse("", "Score a model against recorded gaze, beside a centred Gaussian.")
           .empty() ||
      data.empty()) {
    throw InputError("eval needs one --data DIR");
  }

  const auto model = load_model(name);
  ThreadPool pool(0);
  DataSet set = read_data_set(data, pool);
  if (degree > 0) set.degree = degree;
  report(set.summary());
  std::vector<std::filesystem::path> inputs = set.files();
  inputs.emplace_back(name);
  refuse_overwriting(sheet, inputs);
  refuse_replacing(sheet, force);

  const Evaluation result = evaluate(model, analysis, set, pool);
  if (json) {
    nlohmann::ordered_json all = json_of(result.model);
    all[set.clips ? "clips" : "images"] = result.stimuli.size();
    all["center_only"] = json_of(result.centre);
    all["left_out"] = {{"empty", set.empty}, {"off_screen", set.off_screen}};
    fmt::print("{}\n", all.dump());
  } else {
    fmt::print("{:12}{:>7}{:>7}{:>7}{:>7}{:>7}{:>7}\n", "", "AUC", "sAUC", "NSS", "CC", "SIM",
               "KL");
    print_row("model", result.model);
    print_row("centre only", result.centre);
  }
  if (!sheet.empty()) write_image(sheet, contact_sheet(model, analysis, set, result));
}

}  // namespace saliency::tool
