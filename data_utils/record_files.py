"""The names of fields, for the readers of labelled data."""

from chaintag.data_utils.records.names import TEXT_FIELDS, plain_name, usual_text_field

__all__ = ["TEXT_FIELDS", "plain_name", "usual_text_field"]
