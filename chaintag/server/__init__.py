"""The HTTP interface to a tagger: a JSON API and a demo page. Needs the extra `serve`."""
