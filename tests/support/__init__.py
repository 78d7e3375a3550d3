"""What the tests share: objects, the running service, and ways to break the network."""
