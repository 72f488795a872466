"""The tree engine: growing, searching and predicting over plain arrays.

Axes, as the shapes in this package name them:

- rows, features: of the training table
- trees, nodes: of the trees grown together
- draws: the rows in a node, each once, with the weight its bag gave it
- slots: the candidate features of a node
- cuts: the places where a candidate could split a node
"""
