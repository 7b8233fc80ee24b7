"""What bottom-up tables are built from: narrow variables, and an order to join them in."""
