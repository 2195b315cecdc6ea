"""A user's file or data frame, turned into features, labels and splits."""
