"""How coordinates are arranged for a reader. A layout draws a result and groups its findings, and changes no number."""
