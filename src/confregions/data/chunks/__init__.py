"""Running a kernel over chunks of coordinates: in memory, from disk, or on Dask workers. Knows no statistics."""
