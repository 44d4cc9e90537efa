"""Planning a study: model ids, runs and packs."""
