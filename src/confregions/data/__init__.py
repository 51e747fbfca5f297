"""The samples: their values in chunks of columns, the names of their rows, and the space of their coordinates."""
