"""Studies that go beyond single solves. Each has task functions, and `tables` for its rows."""
