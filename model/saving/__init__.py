"""The model folder: writing it, loading it, and upgrading the record of an earlier format."""
