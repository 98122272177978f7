"""Adapters from a `Tagger` to other tools. Each imports its own tool, so this package imports none."""
