"""Ask the question of a distribution of your own: here, two classes with heavy tails.

python examples/own_problem.py
"""

import numpy as np
from scipy import stats

from mlp_overlap import Problem, sweep


class HeavyTails(Problem):
    """Each class is Student's t noise around its own centre."""

    priors, n_features = (0.6, 0.4), 2
    centres = np.array([[0.0, 0.0], [1.5, 1.0]])

    def draw(self, n_samples, rng):
        y = rng.choice(2, n_samples, p=self.priors)
        return self.centres[y] + rng.standard_t(4, (n_samples, 2)), y

    def log_density(self, x):
        # log p(x | class), with a column for each class.
        return np.column_stack([stats.t.logpdf(x - c, 4).sum(axis=1) for c in self.centres])


if __name__ == "__main__":
    problem = HeavyTails()
    print(f"No classifier can have an error below {problem.bayes_error:.1%}.")
    result = sweep(problem=problem, replicates=10, train_size=100, hidden_units=[2, 30], epochs=500)
    print(result.verdict)
