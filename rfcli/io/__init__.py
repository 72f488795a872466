"""Files to grids of cells, through libraries, and tables back to files."""
