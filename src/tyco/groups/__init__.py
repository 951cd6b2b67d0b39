"""Fuzzy item groups and typicality in them."""
