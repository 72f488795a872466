"""The grower for boosting: shallow Newton trees from histograms, many at once."""
