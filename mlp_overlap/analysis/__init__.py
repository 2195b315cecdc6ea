"""Brad's study: hidden units, bias and variance, and shrinking."""
