"""Pure functions of arrays.

Outputs, targets and posteriors are (..., n_classes, n_samples), the layout that trains fastest.
Leading axes, such as one for replicates, pass through to the result.
"""
