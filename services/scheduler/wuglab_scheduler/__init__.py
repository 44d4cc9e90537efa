"""The scheduler, which dispatches ready packs to free slots."""
