// SPDX-License-Identifier: LGPL-2.1-or-later

#include <glib.h>

#include <clocale>
#include <cstdio>
#include <opencv2/core/utility.hpp>
#include <opencv2/core/utils/logger.hpp>

#include "commands.h"
#include "core/error.h"
#include "interrupt.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace saliency::tool {
namespace {

struct Command {
  std::string_view name;
  void (*run)(Options&);
  std::string_view summary;
};

constexpr std::array kCommands{
    Command{"reframe", reframe, "Reframe videos around their subjects, as to vertical"},
    Command{"shrink", shrink, "Make videos smaller, keeping the quality where people look"},
    Command{"heatmap", heatmap, "Draw where people will look on videos or pictures"},
    Command{"thumbnail", thumbnail, "Make thumbnails that keep the subject"},
    Command{"predict", predict, "Write the maps of pictures and videos"},
    Command{"train", train, "Train a model from a recipe and data"},
    Command{"eval", eval, "Score a model against recorded gaze"},
    Command{"inspect", inspect, "Describe a model"},
    Command{"download", download, "Get the large model's backbone"},
    Command{"crop", crop, "Measure the gaze that saliencycrop keeps"},
    Command{"bits", bits, "Measure the bits that the encoders save"},
};

void print_usage(FILE* to) {
  fmt::print(to, "Usage: gst-saliency COMMAND [OPTION...]\n\n");
  for (const Command& command : kCommands)
    fmt::print(to, "  {:11}{}\n", command.name, command.summary);
  fmt::print(to, "\n\"gst-saliency COMMAND --help\" lists a command's options.\n");
}

void run(const std::vector<std::string>& words) {
  const std::string& name = words.front();
  if (name == "--help" || name == "-h" || name == "help") {
    print_usage(stdout);
  } else if (name == "--version") {
    fmt::print("gst-saliency {}\n", SALIENCY_VERSION);
  } else {
    const auto* command = std::ranges::find(kCommands, name, &Command::name);
    if (command == kCommands.end())
      throw InputError("there is no command \"{}\"; see --help", name);
    g_set_prgname(("gst-saliency " + name).c_str());
    Options options(words);
    command->run(options);
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw InputError("{}", g_strerror(errno));
}

}  // namespace
}  // namespace saliency::tool

int main(int argc, char** argv) {
  try {
    if (argc < 2) {
      saliency::tool::print_usage(stderr);
      return 2;
    }
    static_cast<void>(std::setlocale(LC_CTYPE, ""));
#ifdef __GLIBC__
    // Keep freed memory in the process. By default each picture's buffers go back to the kernel,
    // and faulting them in again takes a third of the time.
    constexpr int kLargestHeapBlock = 32 << 20;
    constexpr int kMostFreeBytesKept = 128 << 20;
    mallopt(M_MMAP_THRESHOLD, kLargestHeapBlock);
    mallopt(M_TRIM_THRESHOLD, kMostFreeBytesKept);
    // Every clip brings new threads, each of which would keep such a store of its own.
    mallopt(M_ARENA_MAX, static_cast<int>(g_get_num_processors()));
#endif
    g_setenv("SVT_LOG", "1", FALSE);  // SVT-AV1 then prints its errors alone.
    cv::setNumThreads(0);  // The commands share out whole pictures among their own threads.
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
    saliency::tool::run({argv + 1, argv + argc});
    return 0;
  } catch (const saliency::tool::Interrupted& interrupt) {
    // Ending by the signal tells a shell to stop its loop too.
    static_cast<void>(std::raise(interrupt.signal));
    return 128 + interrupt.signal;
  } catch (const std::exception& error) {
    const bool lost_output = std::ferror(stdout) != 0;
    saliency::tool::report(fmt::format("gst-saliency: {}{}",
                                       lost_output ? "cannot write the output: " : "",
                                       saliency::tool::reason_of(error)));
    return 1;
  }
}
