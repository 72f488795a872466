"""Models: short recipes over the tree engine, and what wraps and stores them."""
