// SPDX-License-Identifier: LGPL-2.1-or-later

// A plan is refused with an Error, or can be drawn and written again.
#include "core/error.h"
#include "framing/composer.h"
#include "framing/plan_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace saliency;
  Plan plan;
  try {
    plan = parse_plan({reinterpret_cast<const char*>(data), size});
  } catch (const Error&) {
    return 0;
  }
  plan_text(plan);
  const FrameLayout input{&PixelFormat::named("YUY2"), {32, 18}};
  const FrameLayout output{input.format, {18, 32}};
  std::vector<uint8_t> from(2 * input.size.area());
  std::vector<uint8_t> to(2 * output.size.area());
  for (const PlannedShot& shot : plan.shots) {
    Composer().draw(
        compose(plan.at(shot.start + 0.5), Shapes::of(input.size, 1, output.size, 1, {})),
        MutableFrame(input, {from.data()}, {64}), MutableFrame(output, {to.data()}, {36}));
  }
  return 0;
}
