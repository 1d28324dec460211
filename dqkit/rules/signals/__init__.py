"""What `r.anomalies` is made of.

A signal is a figure that stays put when the business moves, and jumps when a load breaks. `measuring` takes
them all for one period, `limits` learns their usual ranges, `review` judges, and `wording` puts it in words.
"""
