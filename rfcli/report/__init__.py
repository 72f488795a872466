"""From run folders to one HTML page, and its text for papers."""
