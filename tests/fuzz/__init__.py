"""Fuzz targets for every parser in pqrig. docs/fuzzing.md is the manual."""
