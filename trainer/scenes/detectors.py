# SPDX-License-Identifier: LGPL-2.1-or-later
"""Finds faces with YuNet (Shiqi Yu, Apache 2.0), and text with Tesseract (Apache 2.0)."""

import csv
import functools
import io
import os
import subprocess
from pathlib import Path

import cv2
import numpy
from lettering import Box
from PIL import Image

# Lower scores find more profiles and small faces, and more dogs.
LEAST_FACE_SCORE = 0.75
# Tesseract reads short words of low confidence in any texture.
LEAST_WORD_CONFIDENCE = 60
LEAST_WORD_LETTERS = 3


@functools.cache
def face_detector(yunet: Path) -> cv2.FaceDetectorYN:
    return cv2.FaceDetectorYN.create(str(yunet), "", (320, 320))


def find_faces(picture: Image.Image, yunet: Path,
               least_score: float = LEAST_FACE_SCORE) -> list[Box]:
    detector = face_detector(yunet)
    detector.setInputSize(picture.size)
    detector.setScoreThreshold(least_score)
    _, faces = detector.detect(cv2.cvtColor(numpy.asarray(picture), cv2.COLOR_RGB2BGR))
    return [(x, y, x + w, y + h) for x, y, w, h, *_ in ([] if faces is None else faces)]


def find_text(picture: Image.Image) -> list[Box]:
    file = io.BytesIO()
    picture.save(file, "PPM")
    sparse_text = "11"
    table = subprocess.run(["tesseract", "-", "-", "--psm", sparse_text, "tsv"],
                           input=file.getvalue(), capture_output=True, check=True,
                           env=os.environ | {"OMP_THREAD_LIMIT": "1"}).stdout.decode()
    boxes: list[Box] = []
    for word in csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
        x, y, w, h = (int(word[key]) for key in ("left", "top", "width", "height"))
        if (float(word["conf"]) >= LEAST_WORD_CONFIDENCE
                and sum(map(str.isalnum, word["text"])) >= LEAST_WORD_LETTERS):
            boxes.append((x, y, x + w, y + h))
    return boxes
