version: 1
name: nightly
tasks:
  - name: load
timezone: UTC
