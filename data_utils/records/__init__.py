"""Turns CSV, JSON, Excel and Parquet files into records, for labelled data and plain text alike."""
