"""Lower bounds on the number of true effects, in all sets of coordinates at once."""
