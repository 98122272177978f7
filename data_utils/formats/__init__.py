"""One reader for each file format. Each gives a `RawCorpus`, with the tags as the file has them."""
