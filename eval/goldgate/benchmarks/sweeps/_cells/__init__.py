"""A cell is one knob configuration at one rate. From cells to a run's figures, tables and diagnosis."""
