"""Text tables and spreadsheets: their lines, layout, titles and columns."""
