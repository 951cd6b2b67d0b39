"""TyCoPlus. model.py reads as the method; each other file is one of its parts."""
