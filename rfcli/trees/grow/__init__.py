"""Growing trees: which nodes to split next, and from their splits to `Trees`."""
