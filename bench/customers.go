package main

import (
	"fmt"
	"strings"
)

// columns are a customer's: about 140 bytes, a third of them Chinese.
var columns = [][2]string{
	{"id", "bigint"}, {"name", "varchar(30)"}, {"id_no", "varchar(18)"}, {"phone", "varchar(11)"},
	{"address", "varchar(80)"}, {"branch", "varchar(4)"}, {"grade", "varchar(4)"}, {"status", "integer"},
	{"balance", "decimal(15,2)"}, {"credit", "decimal(15,2)"}, {"opened", "date"}, {"updated", "timestamp"},
}

// eachColumn formats the name and type of each column from the given one on.
func eachColumn(from int, format, separator string) string {
	var parts []string
	for _, c := range columns[from:] {
		parts = append(parts, fmt.Sprintf(format, c[0], c[1]))
	}
	return strings.Join(parts, separator)
}

// customers returns a script that makes $DATA/NAME.utf8 and $DATA/NAME.gbk, and
// the path without its ending. On day 2, 2.5% of the rows have changed, 0.5% are
// gone and 0.5% are new.
func customers(rows, day int) (script, path string) {
	path = fmt.Sprintf("$DATA/customers_%d_day%d", rows, day)
	return fmt.Sprintf(`[ -f "%[1]s.gbk" ] || {
dayend sql "create temp macro dice(i, salt, sides) as (hash(i * 16 + salt) %% sides)::bigint;
create temp macro one(i, salt, letters) as substr(letters, 1 + dice(i, salt, length(letters)), 1);
copy (select i,
    one(i, 0, '王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗') || one(i, 1, '明华建文志晓海春国德永小金玉秀桂') || one(i, 2, '伟芳娜敏静丽强磊军洋勇艳杰娟涛超堃喆'),
    (110000000000000000 + dice(i, 3, 550000000000000000))::varchar, (10000000000 + dice(i, 4, 100000000))::varchar,
    ['北京市朝阳区', '上海市浦东新区', '深圳市南山区', '杭州市西湖区', '成都市武侯区'][1 + dice(i, 5, 5)]
      || one(i, 6, '东西南北中新长永安和') || one(i, 7, '山河湖江海林园桥平宁') || '路' || (1 + dice(i, 8, 999)) || '号',
    (1000 + dice(i, 9, 300))::varchar, ['普通', '金卡', '白金'][1 + dice(i, 10, 3)], dice(i, 11, 4),
    (dice(i, 12, 100000000) + case when %[3]d = 2 and dice(i, 15, 200) < 5 then 1 else 0 end) * 0.01,
    case when dice(i, 13, 10) > 2 then dice(i, 13, 500) * 1000.00 end,
    date '2000-01-01' + dice(i, 14, 9000)::integer, timestamp '2025-01-01' + to_seconds(dice(i, 14, 31000000))
  from range(%[2]d + (%[3]d - 1) * %[2]d // 200) t(i) where %[3]d = 1 or dice(i, 15, 200) <> 5
) to '%[1]s.utf8' (delimiter '|', header false)"
iconv -f utf-8 -t gbk "%[1]s.utf8" >"%[1]s.gbk"
}
`, path, rows, day), path
}
