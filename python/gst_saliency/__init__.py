"""Predicts where people look in pictures and video.

    density = gst_saliency.predict(picture)

A picture is a Pillow image, or a NumPy array of uint8: (height, width) for gray, or (height, width,
3 or 4) for RGB or RGBA. Give bgr=True for OpenCV's order. A density is 1 where a look is as likely
as under uniform looking.

Analyser follows the frames of a video. RegionFinder, Cropper, QuantiserOffsets and overlay() put
its maps to use, and score() compares a density with recorded gaze.
"""
from ._core import (Analyser, Cropper, Error, Map, Model, QuantiserOffsets, RegionFinder,
                    __version__, load_model, overlay, score)
from ._predict import predict
from ._records import Area, Point, Rect, Region, Scores

__all__ = ["Analyser", "Area", "Cropper", "Error", "Map", "Model", "Point", "QuantiserOffsets",
           "Rect", "Region", "RegionFinder", "Scores", "__version__", "load_model", "overlay",
           "predict", "score"]
