#!/bin/bash
# Installs the Python package into a new virtual environment, and uses it with no source at hand.
# The arguments go to pip. With --no-index, NumPy is the system's.
set -euo pipefail
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
options=()
[[ $1 != --no-index ]] || options=(--system-site-packages)
/usr/bin/python3 -m venv "${options[@]}" venv
venv/bin/pip install -q "$@"
venv/bin/python - <<'EOF'
from pathlib import Path

import gst_saliency
import numpy as np

picture = np.full((90, 160, 3), 100, np.uint8)
picture[20:36, 110:126] = 255, 0, 0
density = gst_saliency.predict(picture)
y, x = np.unravel_index(density.argmax(), density.shape)
assert density.shape == (90, 160) and 20 <= y < 36 and 110 <= x < 126, (x, y)
assert Path(gst_saliency.__file__).with_name("_core.pyi").exists()
loaded = Path("/proc/self/maps").read_text()
assert "libgst" not in loaded and "opencv" not in loaded
EOF
echo "The installed Python package works."
