"""A record and its place, as tagging imports them."""

from chaintag.data_utils.records.origin import NoRecords, Origin

__all__ = ["NoRecords", "Origin"]
