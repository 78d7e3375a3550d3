"""One module for each use case: a typed request in, a document out. Nothing here knows HTTP."""
