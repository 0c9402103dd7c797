"""A local search for better reactor programs. It leaves the map as it is."""
