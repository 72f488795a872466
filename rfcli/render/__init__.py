"""Showing results: in a terminal, a notebook, a page, Markdown, LaTeX and figures."""
