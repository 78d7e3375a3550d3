"""The web page in a real Chromium. It is a package, so that its tests can share one browser."""
