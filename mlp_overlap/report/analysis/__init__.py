"""The words, figures and page of an analysis."""
