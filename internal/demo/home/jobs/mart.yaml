# Summaries, and what follows the batch.

mart.deposits:
  description: Deposits and turnover by city and product, with all subtotals
  select: |
    select coalesce(b.city, '全行') as city, coalesce(a.product, '合计') as product,
           count(*) as accounts, sum(a.balance) as balance, coalesce(sum(t.turnover), 0) as turnover
    from dw.account_now a
    join dw.branch b on b.code = a.branch
    left join (
      select account, sum(abs(amount)) as turnover from dw.txn where etl_date = :date group by account
    ) t on t.account = a.account
    group by cube (b.city, a.product)
  mode: append

mart.month_end:
  description: What each grade of customer held at the end of the month
  every: month_end
  as_of: true           # it picks its own date out of the history, so the days need not wait for it
  select: |
    select c.grade, count(distinct c.id) as customers, sum(a.balance) as balance
    from dw.customer c
    join dw.account a on a.customer = c.id
    where c.s_date <= :date and c.e_date > :date
      and a.s_date <= :date and a.e_date > :date
    group by c.grade
  mode: append

out.deposits:
  description: The day's deposits for another system, in DATA/export, with a marker that it can verify
  export:
    select: select city, product, accounts, balance from mart.deposits where etl_date = :date order by city, product
    file: deposits_{date}.csv
    encoding: gbk
    marker: .ok
  repeatable: true      # so a rerun may write it again

ops.ready:
  description: Tells other systems that the day's figures can be read
  after: [mart.deposits]
  run: mkdir -p ready && touch "ready/$DAYEND_TXDATE.ok"
  repeatable: true
