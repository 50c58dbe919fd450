// SPDX-License-Identifier: LGPL-2.1-or-later

// The subcommands of gst-saliency. Each reads its own options, and throws Error on failure.
#pragma once

#include "options.h"

namespace saliency::tool {

void reframe(Options& options);
void shrink(Options& options);
void heatmap(Options& options);
void thumbnail(Options& options);
void train(Options& options);
void eval(Options& options);
void download(Options& options);
void predict(Options& options);
void inspect(Options& options);
void crop(Options& options);
void bits(Options& options);

}  // namespace saliency::tool
