"""Talking to Kubernetes, and reading dumps of it. Only the errors of `errors` leave here."""
