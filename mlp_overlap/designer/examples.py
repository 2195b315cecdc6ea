"""Problems to start from, in the spirit of Verley's figures 2 and 3."""

from mlp_overlap.designer.draft import Draft, draft_of

# Three connected regions that barely overlap.
_EASY = """
    0 0 . 1 1
    0 0 . 1 1
    0 . . . 1
    . . 2 . .
    . 2 2 2 .
"""

# Two classes that fill a finer grid, wind around each other and overlap widely.
_HARD = """
    0 0 1 1 1 0 0 0 1 1
    0 1 1 0 0 0 1 0 0 1
    0 1 0 0 1 1 1 1 0 0
    1 1 0 1 1 0 0 1 1 0
    1 0 0 1 0 0 0 0 1 0
    1 0 1 1 0 1 1 0 1 1
    0 0 1 0 0 1 1 0 0 1
    0 1 1 0 1 1 0 0 1 1
    0 1 0 0 1 0 0 1 1 0
    1 1 0 1 1 1 0 1 0 0
"""

EXAMPLES: dict[str, Draft] = {
    "easy": draft_of({"layout": _EASY, "sigma": 0.07}),
    "hard": draft_of({"layout": _HARD, "sigma": 0.05}),
}
