"""The use cases that HTTP and the command line share, and the documents that they answer with."""
