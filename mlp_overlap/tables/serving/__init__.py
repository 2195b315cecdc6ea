"""The model that answers for new rows."""
