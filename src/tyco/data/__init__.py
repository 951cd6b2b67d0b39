"""Ids, ratings, catalogues and tables, and the files they come from."""
