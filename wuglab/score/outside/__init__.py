"""Outside models: the export of a study's splits, and the import of predictions made on them."""
