"""From the data as it was given to checked dissimilarities."""
