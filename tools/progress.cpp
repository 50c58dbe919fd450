// SPDX-License-Identifier: LGPL-2.1-or-later

#include "progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "interrupt.h"

namespace saliency::tool {
namespace {
constexpr const char* kClearLine = "\r\033[K";
}

ProgressLine::ProgressLine(std::string label)
    : label_(std::move(label)), terminal_(isatty(STDERR_FILENO) != 0) {
  std::ranges::replace(label_, '\n', ' ');
  label_ = printable(label_);
}

ProgressLine::~ProgressLine() {
  if (terminal_ && shown_) static_cast<void>(std::fputs(kClearLine, stderr));
}

void ProgressLine::show(double share) {
  using namespace std::chrono_literals;
  check_interrupt();
  const auto now = Clock::now();
  if (share <= 0 || now - last_ < (terminal_ || !shown_ ? 250ms : 5000ms)) return;
  last_ = now;
  shown_ = true;
  const auto left =
      std::lround(std::chrono::duration<double>(now - start_).count() * (1 - share) / share);
  fmt::print(stderr, "{}{}: {:.0f}%, {}:{:02} left{}", terminal_ ? kClearLine : "", label_,
             100 * share, left / 60, left % 60, terminal_ ? "" : "\n");
}

}  // namespace saliency::tool
