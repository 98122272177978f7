"""Taggers, with their training, storage, decoding and evaluation."""
