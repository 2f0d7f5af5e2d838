# The model: one job for each load mode that keeps something from day to day.
# A job runs after those whose tables it reads.

dw.branch:
  select: select code, name, city from stg.branch
  mode: upsert          # the latest row for each key
  key: [code]

dw.customer:
  select: select id, name, grade, opened from stg.customer
  mode: history         # versions, valid from s_date up to e_date
  key: [id]

dw.customer_phone:
  select: select id, phone from stg.customer where phone is not null
  mode: compare         # every number that a customer has ever had

dw.account:
  select: select account, customer, branch, product, balance from stg.account
  mode: history
  key: [account]
  current: dw.account_now

dw.txn:
  select: select id, account, posted, amount, memo from stg.txn
  mode: append          # each day's rows, stamped with etl_date
