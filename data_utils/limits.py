"""How large an input may be. Each limit is far above real corpora; input past one is refused."""

MAX_FILE_BYTES = 500_000_000  # after decompression
MAX_LINE_CHARACTERS = 10_000_000
MAX_COLUMNS = 200
MAX_SENTENCE_TOKENS = 20_000
MAX_TOKEN_CHARACTERS = 20_000
MAX_LABELS = 2_000
