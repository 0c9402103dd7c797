"""The data set's records, and models' replies."""
