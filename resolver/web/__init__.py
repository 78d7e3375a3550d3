"""The HTTP service: routes, access control, metrics and the page."""
