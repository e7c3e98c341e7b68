"""Runs Presidio's pattern recognisers, without a spaCy model or the network, on a JSON list of texts from stdin.

With no argument, prints each text's findings. With a number of seconds, goes round the texts
for that long and prints the rate in MB/s.
"""

import itertools
import json
import sys
import time

import tldextract
from presidio_analyzer import predefined_recognizers as predefined

# The e-mail recogniser would download the list of public suffixes; the package has a copy.
tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)

RECOGNIZERS = [
    predefined.EmailRecognizer(),
    predefined.PhoneRecognizer(),
    predefined.CreditCardRecognizer(),
    predefined.IbanRecognizer(),
    predefined.UsSsnRecognizer(),
    predefined.IpRecognizer(),
    predefined.UrlRecognizer(),
]


def analyze(text):
    return [result for r in RECOGNIZERS for result in r.analyze(text, r.supported_entities, None)]


def findings(text):
    """Drops a finding that lies inside a stronger or equal one, such as the domain of an e-mail address."""
    kept = []
    for r in sorted(analyze(text), key=lambda r: (-r.score, r.start - r.end)):
        if not any(r.contained_in(other) for other in kept):
            kept.append(r)
    return [{"entity_type": r.entity_type, "start_position": r.start, "end_position": r.end, "score": r.score} for r in kept]


def rate(texts, seconds):
    analyze(texts[0])  # compiles the patterns
    size, began = 0, time.perf_counter()
    for text in itertools.cycle(texts):
        analyze(text)
        size += len(text.encode())
        if (elapsed := time.perf_counter() - began) >= seconds:
            return size / 1e6 / elapsed


if __name__ == "__main__":
    given = json.load(sys.stdin.buffer)
    json.dump(rate(given, float(sys.argv[1])) if sys.argv[1:] else [findings(text) for text in given], sys.stdout)
