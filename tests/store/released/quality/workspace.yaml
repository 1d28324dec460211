version: 1
