"""The Optuna studies that say which candidates to train."""
