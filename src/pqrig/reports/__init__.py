"""From runs to a paper: comparisons, and reports in HTML and LaTeX."""
