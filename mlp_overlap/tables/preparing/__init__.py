"""From a table to splits and numeric features."""
