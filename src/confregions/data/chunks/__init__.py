"""Running a function over the data a chunk at a time: in memory, from disk, or on Dask workers.

A chunk is a run of consecutive columns, with all the samples. Its width is chosen here, whatever the chunks in which
HDF5, Zarr or Dask store the array.
"""
