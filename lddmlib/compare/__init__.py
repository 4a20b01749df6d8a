"""Compare the methods on a table of your own."""
