"""The minimax problem over kernel weights and dual variables, and its certificate."""
