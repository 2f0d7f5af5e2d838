# Staging: each table holds one day's file from the core banking system.

.core: &core            # what the core system's unloads have in common
  encoding: gbk
  delimiter: "|+|"
  header: false
  quote: none

stg.branch:
  load:
    file: branch_{date}.dat
    format: fixed       # widths are in bytes, and a Chinese character takes two
    encoding: gbk
  columns:
    code: {type: char(4), width: 4}
    name: {type: varchar(20), width: 24}
    city: {type: varchar(10), width: 8}

stg.customer:
  load:
    <<: *core
    file: customer_{date}.dat
  columns:
    id: bigint
    name: varchar(60)
    phone: varchar(20)
    grade: varchar(8)
    opened: {type: date, format: YYYYMMDD}
  checks:
    - unique: [id]
    - not_null: [id, name]

stg.account:
  load:
    <<: *core
    file: account_{date}.dat
  columns:
    account: char(16)
    customer: bigint
    branch: char(4)
    product: varchar(8)
    balance: decimal(15,2)

stg.txn:
  load:
    file: txn_{date}.csv
    encoding: gbk
    max_rejects: 5      # a few bad records are kept aside; more fail the load
  columns:              # the header has the titles
    id: {type: bigint, title: 流水号}
    account: {type: char(16), title: 账号}
    posted: {type: timestamp(0), title: 交易时间}
    amount: {type: "decimal(15,2)", title: 金额}
    memo: {type: varchar(20), title: 摘要}
  checks:
    - unique: [id]
