"""Creates and fills MLflow runs."""
