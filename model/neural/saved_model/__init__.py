"""The SavedModel: its graph and signatures, and the `ChainModel`s that write, load and run it."""
