"""Redaction: placeholders for entities, for their other mentions, and for whatever has a known form."""
