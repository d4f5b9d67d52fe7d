"""The HTTP server: a REST API and a web page."""
