"""Measures kube-resolver from the outside, beside its peers: `python -m benchmarks --help`."""
