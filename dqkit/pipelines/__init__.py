"""A workspace's pipelines: their graphs, the record of their tasks, and running them behind gates."""
