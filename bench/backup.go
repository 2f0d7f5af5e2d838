package main

import "fmt"

func backupRaces() []race {
	rows := scaled(2_000_000)
	makeFile, file := customers(rows, 1)
	fill := makeFile + fmt.Sprintf(`dayend sql "create schema stg; create table stg.customer (%s); copy stg.customer from '%s.utf8' (delimiter '|', header false, auto_detect false)"`+"\n",
		eachColumn(0, "%s %s", ", "), file)
	const export = `dayend sql "export database 'exported' (format parquet)"`
	digest := func(relation string) string {
		return fmt.Sprintf(`dayend sql "select count(*), sum(hash(t)) from %s t"`, relation)
	}

	// The other side writes and checks the same checksums, and syncs its files too.
	const sum = "\nsha256sum exported/* >exported.sums; sync exported/* exported.sums"
	return []race{{
		name: "backup", work: fmt.Sprintf("backup of %d rows", rows), beside: "EXPORT DATABASE, sha256sum",
		prepare: fill,
		ours:    "dayend backup --to set",
		theirs:  export + sum,
		result:  digest("'$(find . -name '*customer.parquet')'"),
	}, {
		name: "restore", work: "their restore into an empty home", beside: "sha256sum -c, IMPORT DATABASE",
		prepare: fill + "dayend backup --to set; " + export + sum + "; rm -r state",
		ours:    "dayend restore set",
		theirs:  `sha256sum -c exported.sums; dayend sql "import database 'exported'"`,
		result:  digest("stg.customer"),
	}}
}
