"""write_shapes.py IN.json OUT.root: histograms, each with `contents` and perhaps `errors`."""

from __future__ import annotations

import json
import sys
from pathlib import Path

import numpy as np
import uproot
from uproot.writing.identify import to_TAxis, to_TH1x


def main(source: str, target: str) -> None:
    with uproot.recreate(target) as out:
        for name, histogram in json.loads(Path(source).read_text()).items():
            bins = len(histogram["contents"])
            # Padded with the underflow and the overflow.
            contents = np.pad(np.array(histogram["contents"], dtype=np.float64), 1)
            variances = np.pad(np.square(histogram.get("errors", np.zeros(bins))), 1)
            total, axis = contents.sum(), to_TAxis("xaxis", "", bins, 0.0, 1.0)
            out[name] = to_TH1x(
                name, "", contents, total, total, variances.sum(), 0.0, 0.0, variances, axis
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
