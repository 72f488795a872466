"""How each column was read, and what the data looks like."""
