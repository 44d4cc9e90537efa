"""The study as users write it: models, YAML, JSON Schema and ready studies."""
