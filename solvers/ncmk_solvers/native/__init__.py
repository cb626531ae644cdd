"""Our own solvers, which work on the minimax problem and never form its LMI."""
