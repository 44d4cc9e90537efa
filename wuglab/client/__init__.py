"""The HTTP client, API resources and the notebook interface."""
