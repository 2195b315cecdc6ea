"""A two-axis problem as things to draw.

Positions are in the page's units: the bounds span 0 to 100, with x0 to the right and x1 downward.
"""

import base64
import io

import numpy as np
from PIL import Image, ImageColor

from mlp_overlap._core.arrays import FloatArray
from mlp_overlap.problems import GridProblem, Problem
from mlp_overlap.report.geometry import boundary_of

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#000000")
MARGIN = 10  # Samples stray past the bounds, so the plot does too.
SAMPLE_SIZE = 1000  # As in Verley's figures.

_PIXELS = 160
_STEPS = -MARGIN + (np.arange(_PIXELS) + 0.5) * (100 + 2 * MARGIN) / _PIXELS
_TINT = 0.55  # Pale enough for the sample to show against it.
_LEAST_LOG = -700.0  # About where a double underflows.


def posterior_image(problem: Problem, bounds: FloatArray) -> str:
    """Return a PNG data URI in which each class's colour is weighted by its posterior."""
    posterior = problem.posterior(_mesh(bounds))
    colours = np.resize([ImageColor.getrgb(colour) for colour in COLOURS], (problem.n_classes, 3))
    # Fading to white with doubt keeps a mixture of two colours from passing for a third class.
    certainty = (problem.n_classes * posterior.max(axis=1) - 1) / (problem.n_classes - 1)
    pixels = 255 - _TINT * certainty[:, None] * (255 - posterior @ colours)
    png = io.BytesIO()
    image = Image.fromarray(pixels.round().astype(np.uint8).reshape(_PIXELS, _PIXELS, 3))
    image.save(png, "png", compress_level=1)
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()


def boundary_lines(grid: GridProblem) -> list[list[list[float]]]:
    """Return the segments along which the likeliest class changes.

    Log odds are nearly linear across a boundary, so they interpolate well on a coarse mesh.
    """
    joint = grid.log_joint(_mesh(grid.bounds)).reshape(-1, _PIXELS, _PIXELS)
    vertices, faces = boundary_of(np.maximum(joint - joint.max(axis=0), _LEAST_LOG))
    points = _STEPS[0] + (_STEPS[1] - _STEPS[0]) * vertices[:, ::-1]  # From (row, column).
    segments: list[list[list[float]]] = points[faces].round(2).tolist()
    return segments


def sample_points(problem: Problem, bounds: FloatArray) -> list[list[list[float]]]:
    """Return each class's points. The seed is fixed, so that they glide as the overlap moves."""
    sample = problem.sample(SAMPLE_SIZE, seed=0)
    points = 100 * (sample.x - bounds[:, 0]) / (bounds[:, 1] - bounds[:, 0])
    points[:, 1] = 100 - points[:, 1]
    return [points[sample.y == label].round(2).tolist() for label in range(problem.n_classes)]


def _mesh(bounds: FloatArray) -> FloatArray:
    """Return the centre of each pixel, row by row from the top, as (n_pixels, 2)."""
    shares = np.stack(np.meshgrid(_STEPS, 100 - _STEPS), axis=-1).reshape(-1, 2) / 100
    mesh: FloatArray = bounds[:, 0] + shares * (bounds[:, 1] - bounds[:, 0])
    return mesh
