"""Runs Presidio's default English analyzer on a JSON list of texts, and prints its spans and CPU seconds.

    redaction_peer.py TEXTS

It imports nothing of chaintag, so it can run in an interpreter of its own.
"""

import json
import sys
import time
from pathlib import Path

# The types that both know. Presidio's dates, URLs and national ids would only count against it.
TYPES = ["PERSON", "LOCATION", "EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD", "IBAN_CODE", "IP_ADDRESS"]


def main() -> None:
    import tldextract
    from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine

    # Its check of e-mail addresses would otherwise download the list of domains that it also ships.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    texts = json.loads(Path(sys.argv[1]).read_bytes())
    engine = BatchAnalyzerEngine(AnalyzerEngine())
    engine.analyze_iterator(texts[:20], "en", entities=TYPES)
    began = time.process_time()
    found = engine.analyze_iterator(texts, "en", batch_size=64, entities=TYPES)
    seconds = time.process_time() - began
    print(
        json.dumps({"seconds": seconds, "spans": [[(each.start, each.end) for each in one] for one in found]})
    )


if __name__ == "__main__":
    main()
