"""The samples: their chunks, the names of their rows, and the space of their coordinates."""
