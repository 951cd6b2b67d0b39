"""Splits, metrics, comparison, tuning, the report and the papers' experiments."""
