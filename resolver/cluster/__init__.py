"""What is known now: the cache first, then tombstones and bounded live reads."""
