"""What all families of taggers share: the interface, the record of a model, settings and windows."""
