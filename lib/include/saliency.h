// SPDX-License-Identifier: LGPL-2.1-or-later

// The processing library, for programs that do not use GStreamer. Start at saliency::Analyser.
#pragma once

#include "saliency/analyser.h"
#include "saliency/drawing.h"
#include "saliency/error.h"
#include "saliency/frame.h"
#include "saliency/framing.h"
#include "saliency/geometry.h"
#include "saliency/importance.h"
#include "saliency/map.h"
#include "saliency/regions.h"
#include "saliency/scores.h"
