version: 1
name: orders
table:
  connection: prod.sqlite
  name: orders
base: ".."
timezone: UTC
subscriptions:
  - channel: callback
    callback: __main__.note
rules:
  - kind: row_count
    expect:
      kind: fluctuation
      baselines: 1d
      critical: 50%
  - kind: references
    col: shop
    other_table:
      connection: prod.sqlite
      name: shops
      timeout: 1m
    other_col: shop
    expect:
      kind: difference
      baselines: 1d
      normal: "< 0"
  - kind: not_null
    col: id
  - kind: between
    col: id
    low: 1
    high: 2
    severity: weak
    retain: true
