version: 1
table: {connection: prod.sqlite, name: orders}
scope: id=$[dd]
rules:
  - {kind: row_count}
