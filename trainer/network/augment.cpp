// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/network/augment.h"

#include <opencv2/imgproc.hpp>

#include "image/colour.h"
#include "media/pictures.h"

namespace saliency {

struct Augmenter::View {
  Rect rect;
  int blocks = 0;
  double stretch = 1;
  bool mirror = false;
  double angle = 0;
  float gain = 1;
  float lift = 0;
  float bend = 0;
  float saturation = 1;
  std::array<float, 3> tint{1, 1, 1};
  double softening = 1;
  int quality = 0;

  View(Size size, const Points& points, int usual_blocks, const Augmentation& options,
       Random& random) {
    const auto vary = [&](double reach) { return uniform(random, -reach, reach); };
    // The window must keep enough of the fixations to learn from.
    rect = {0, 0, size.width, size.height};
    double kept = 1;
    for (int attempt = 0; attempt < 8 && options.crop < 1; ++attempt) {
      const double width = uniform(random, options.crop, 1);
      const double height = uniform(random, options.crop, 1);
      const cv::Rect2d window(uniform(random, 0, 1 - width), uniform(random, 0, 1 - height), width,
                              height);
      const Rect pixels = Area{window.x, window.y, window.br().x, window.br().y}.pixels(size);
      const auto inside =
          std::ranges::count_if(points, [&](cv::Point2d point) { return window.contains(point); });
      if (pixels.empty() || 2 * inside <= std::ssize(points)) continue;
      rect = pixels;
      kept = width * height;
      break;
    }
    // Cropping alone would only ever enlarge, so half of it is taken as a smaller picture.
    blocks =
        std::max(4, cvRound(usual_blocks * std::sqrt(kept) * std::pow(1 + options.zoom, vary(2))));
    stretch = std::pow(1 + options.stretch, vary(1));
    mirror = options.mirror && random() % 2 == 0;
    angle = random() % 2 == 0 ? vary(options.rotate) : 0;
    const auto shade = [&](double reach) {
      return static_cast<float>(vary(reach * options.colour));
    };
    gain = std::exp(shade(0.3) - static_cast<float>(0.1 * options.colour));
    lift = shade(0.06);
    bend = shade(0.5);
    saturation = uniform(random, 0, 1) < 0.04 * options.colour ? 0 : std::exp(shade(0.4));
    for (float& channel : tint) channel = 1 + shade(0.07);
    if (uniform(random, 0, 1) < options.compression / 2) softening = uniform(random, 0.5, 0.9);
    if (uniform(random, 0, 1) < options.compression / 2) quality = cvRound(uniform(random, 30, 90));
  }

  // From places in the unrotated picture to places in the rotated one, with pixels' corners whole.
  cv::Matx23d rotation(Size size, double origin) const {
    return cv::getRotationMatrix2D_(
        cv::Point2d(size.width / 2.0 + origin, size.height / 2.0 + origin), angle, 1);
  }

  void tone(Planes& planes) const {
    const float scale = gain;
    const float offset = lift;
    const float curve = bend;
    float* values = planes.row(0);
    for (size_t i = 0, end = planes.pitch() * planes.channels(); i < end; ++i) {
      const float value = scale * values[i] * (1 + curve * (1 - values[i])) + offset;
      values[i] = std::min(1.F, std::max(0.F, value));
    }
  }

  void recolour(Planes& rgb) const {
    for_each_cell(rgb.size(), [&](int x, int y) {
      float gray = 0;
      for (int c = 0; c < 3; ++c) gray += kLumaWeights[c] * rgb.at(x, y, c);
      for (int c = 0; c < 3; ++c)
        rgb.at(x, y, c) = (gray + saturation * (rgb.at(x, y, c) - gray)) * tint[c];
    });
  }

  void degrade(const cv::Mat& luma) const {
    cv::Mat other;
    if (softening < 1) {
      // With a size and not a factor, the way back undoes exactly this scaling.
      cv::resize(luma, other,
                 {cvCeil(luma.cols * double{softening}), cvCeil(luma.rows * double{softening})});
      cv::resize(other, luma, luma.size());
    }
    if (quality == 0) return;
    luma.convertTo(other, CV_8U, 255);
    through_jpeg(other, quality).convertTo(luma, CV_32F, 1.0 / 255);
  }
};

Augmentation Augmentation::read(const Settings& recipe) {
  return {recipe.flag("augment.mirror", false),
          recipe.number("augment.crop", {0.2, 1, 1}),
          recipe.number("augment.zoom", {0, 1, 0}),
          recipe.number("augment.stretch", {0, 1, 0}),
          recipe.number("augment.rotate", {0, 45, 0}),
          recipe.number("augment.colour", {0, 2, 0}),
          recipe.number("augment.compression", {0, 1, 0}),
          recipe.number("augment.still", {0, 1, 0})};
}

void Augmenter::render(const CompactImage& image, const View& view, const FeatureSpec& spec) {
  Frame frame = image.frame();
  frame.layout.pixel_aspect = view.stretch;
  frame.layout.orientation.flip_x = view.mirror;
  PictureSpec size = spec.picture();
  size.blocks = view.blocks;
  scaler_.scale(frame, view.rect, size, picture_);
  view.recolour(picture_.rgb);
  for (Planes* planes : {&picture_.luma, &picture_.rgb}) {
    view.tone(*planes);
    for (int c = 0; c < planes->channels() && view.angle != 0; ++c) {
      const cv::Mat channel = mat_of(*planes, c);
      cv::warpAffine(channel.clone(), channel, view.rotation(planes->size(), -0.5), channel.size(),
                     cv::INTER_LINEAR, cv::BORDER_REFLECT);
    }
  }
  view.degrade(mat_of(picture_.luma));
  extractor_.extract(picture_, spec, features_);
}

void Augmenter::draw(const Example& example, const FeatureSpec& spec,
                     const Augmentation& augmentation, Random& random) {
  const View view(example.image.frame().layout.size, example.points, spec.blocks, augmentation,
                  random);
  moving_ = !example.previous.empty() && uniform(random, 0, 1) >= augmentation.still;
  if (moving_) {
    render(example.previous, view, spec);
    motion_.update(features_.detail, {}, spec.scales);
  }
  render(example.image, view, spec);
  motion_planes_ = motion_.update(
      features_.detail, moving_ ? std::optional(example.elapsed) : std::nullopt, spec.scales);

  target_.window = picture_.placement.area;
  target_.degree = example.degree / target_.window.width();
  if (view.mirror) std::swap(target_.window.left, target_.window.right);
  const Size size = picture_.luma.size();
  const cv::Matx23d rotation = view.rotation(size, 0);
  target_.points.clear();
  for (const cv::Point2f& point : example.points) {
    const Area place = Area{point.x, point.y}.relative_to(target_.window);
    const cv::Vec2d turned =
        rotation * cv::Vec3d(place.left * size.width, place.top * size.height, 1);
    const cv::Point2d seen(turned[0] / size.width, turned[1] / size.height);
    if (cv::Rect2d(0, 0, 1, 1).contains(seen)) target_.points.emplace_back(seen);
  }
}

}  // namespace saliency
