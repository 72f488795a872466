"""From run folders to findings and one HTML page."""
