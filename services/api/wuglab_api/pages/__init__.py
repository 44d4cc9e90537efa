"""The web pages. A page parses the request, calls operations and renders a template."""
