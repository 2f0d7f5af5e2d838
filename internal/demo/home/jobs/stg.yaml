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
    - in: {grade: [普通, 金卡, 白金]}
    - range: {opened: {max: ":date"}}
    - row_change: 5%    # a file that was cut short stops here
    - pattern: {phone: '1\d{10}'}
      action: warn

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
  fix:                  # an unknown branch becomes its city's suspense branch, so that totals stay whole
    - references: {branch: stg.branch(code)}
      else: left(branch, 2) || '99'
  checks:
    - references: {customer: stg.customer(id)}

stg.card:               # from the mainframe, as it is: EBCDIC with packed decimals
  load:
    file: card_{date}.ebc
    copybook: layouts/card.cpy
    encoding: ibm037
    trailer: 1
    count: {at: 33, width: 9}
  columns:
    paid: date
  mode: append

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
