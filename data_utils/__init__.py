"""Corpora: reading, writing, tag schemes, tokenizing and batching."""
