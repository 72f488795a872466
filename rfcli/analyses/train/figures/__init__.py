"""The figures of scores and models. Predicting draws some of them too."""
