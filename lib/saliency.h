// SPDX-License-Identifier: LGPL-2.1-or-later

// The processing library, for programs that do not use GStreamer. Start at saliency::Analyser.
#pragma once

#include "attention/crop_path.h"
#include "attention/gray_map.h"
#include "attention/overlay.h"
#include "attention/qp_offsets.h"
#include "attention/regions.h"
#include "core/error.h"
#include "model/analyser.h"
#include "model/load.h"
