/* A night's work on one table: stage, compare, close the old rows, add the new. */
SET QUERY_BAND = 'job=t03_agreement_h;step=1;' FOR SESSION;

CREATE MULTISET VOLATILE TABLE vt_new, NO FALLBACK, NO LOG (
    agreement_id   VARCHAR(40) CHARACTER SET LATIN NOT CASESPECIFIC TITLE '协议编号' NOT NULL,
    branch_code    CHAR(6) CHARACTER SET LATIN NOT CASESPECIFIC NOT NULL,
    currency_code  CHAR(3) COMPRESS ('CNY', 'USD', 'HKD'),
    balance        DECIMAL(18,2) DEFAULT 0,
    interest_rate  DECIMAL(9,6) FORMAT '-99.999999',
    status_code    CHAR(2),
    start_date     DATE FORMAT 'YYYYMMDD' NOT NULL,
    end_date       DATE FORMAT 'YYYYMMDD' NOT NULL
) PRIMARY INDEX (agreement_id) ON COMMIT PRESERVE ROWS;

-- The source sends a row for each change; the last of the day counts.
INSERT INTO vt_new (agreement_id, branch_code, currency_code, balance, interest_rate, status_code, start_date, end_date)
SELECT  'DP' || TRIM(a.account_no) || TRIM(a.sequence_no (FORMAT '9(4)'))  AS agreement_id
       ,COALESCE(b.branch_code, '999999')                                  AS branch_code
       ,CASE WHEN a.currency = '01' THEN 'CNY'
             WHEN a.currency IN ('14', '15') THEN 'USD'
             ELSE SUBSTR(c.iso_code, 1, 3) END                             AS currency_code
       ,ZEROIFNULL(a.balance) / 100.00                                     AS balance
       ,CAST(a.rate AS DECIMAL(9,6))                                       AS interest_rate
       ,a.status
       ,CAST('20240305' AS DATE FORMAT 'YYYYMMDD')
       ,DATE '3000-12-31'
FROM    sdata.deposit_account a
LEFT JOIN pdata.branch b
       ON a.branch_no = b.source_branch_no
      AND b.start_date <= DATE '2024-03-05'
      AND b.end_date > DATE '2024-03-05'
LEFT JOIN pdata.currency c ON a.currency = c.source_code
WHERE   a.record_type <> 'X' AND a.account_no NOT LIKE ALL ('99%', '98%')
QUALIFY ROW_NUMBER() OVER (PARTITION BY a.account_no, a.sequence_no ORDER BY a.changed_at DESC) = 1;

COLLECT STATISTICS COLUMN (agreement_id) ON vt_new;

update h from pdata.agreement_h h, vt_new n
   set end_date = n.start_date
 where h.agreement_id = n.agreement_id
   and h.end_date = date '3000-12-31'
   and (h.balance <> n.balance or h.status_code <> n.status_code);

delete from pdata.branch_total where data_date = date '2024-03-05';

insert into pdata.branch_total
select date '2024-03-05', branch_code, currency_code, count(*), sum(balance), sum(balance * interest_rate) / nullifzero(sum(balance))
  from pdata.agreement_h h
 where date '2024-03-05' between start_date and end_date - 1
   and not exists (select 1 from pdata.closed_account x where x.agreement_id = h.agreement_id)
 group by 1, 2, 3;
