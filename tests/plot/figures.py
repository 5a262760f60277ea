"""Awkward data, and a check of how a figure is laid out."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg


def awkward(n_classes, n_features, n=30):
    """Return data in many units, with long names that markup would misread."""
    rng = np.random.default_rng(0)
    codes = np.repeat(np.arange(n_classes), n)
    X = rng.normal(size=(len(codes), n_features))
    X += rng.normal(size=(n_classes, n_features))[codes]
    X *= 10.0 ** rng.integers(-8, 9, n_features)
    names = [
        rf"<b>cost</b> in $ & \frac{{ $ of a long name {j}" for j in range(X.shape[1])
    ]
    labels = [f"_<i>$5^$ & up, in a long label {k:02}" for k in range(n_classes)]
    return pd.DataFrame(X, columns=names), np.array(labels)[codes]


def layout_faults(figure):
    """Return the texts that are cut off, or that overlap other text or a panel."""
    FigureCanvasAgg(figure).draw()
    texts = [*figure.texts]
    for legend in [*figure.legends, *(ax.get_legend() for ax in figure.axes)]:
        texts += legend.get_texts() if legend else []
    for ax in figure.axes:
        texts.append(ax.title)
        for axis in (ax.xaxis, ax.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
            texts += [label for place, label in ticks if low <= place <= high]
            texts += [axis.label, axis.get_offset_text()]
    boxes = [(t.get_text(), t.get_window_extent()) for t in texts if t.get_text()]
    page = figure.bbox.padded(1)
    faults = [
        f"cut off: {text}"
        for text, box in boxes
        if not (page.contains(*box.min) and page.contains(*box.max))
    ]
    boxes += [("a panel", ax.bbox) for ax in figure.axes]
    corners = [(text, box.padded(-0.5).extents) for text, box in boxes]
    return faults + [
        f"{one} overlaps {other}"
        for (one, a), (other, b) in combinations(corners, 2)
        if a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
    ]
