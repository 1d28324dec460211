"""The alerts that a workspace owes: raising them, keeping them in the outbox, and sending them."""
