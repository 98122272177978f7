"""Train a sequence tagger on your own data, and ship it as a TensorFlow SavedModel."""
