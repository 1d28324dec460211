version: 1
name: loaded
tasks: [load]
due: "08:00"
pipeline: nightly
timezone: UTC
subscriptions:
  - channel: callback
    callback: __main__.note
