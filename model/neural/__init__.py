"""The BiLSTM-CRF tagger. Importing this package alone does not load TensorFlow."""
