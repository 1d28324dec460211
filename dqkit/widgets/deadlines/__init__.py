"""The Deadlines screen, and the panel that ties a monitor to a task."""
