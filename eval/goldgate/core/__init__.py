"""The types that every part shares: cases, records, figures, gates, results and errors."""
