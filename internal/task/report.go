package task

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"dayend/internal/ledger"
	"dayend/internal/repository"
)

// Report says in a line what an attempt did, or why it did not.
func Report(a repository.Attempt) string {
	if a.Message != "" {
		return a.Message
	}
	if a.Connection == "" && a.Counts == (ledger.Counts{}) || a.Outcome != repository.Done {
		return ""
	}
	return Account(a.Counts)
}

// Account says what became of a load's records.
func Account(c ledger.Counts) string {
	var parts []string
	for _, count := range []struct {
		n    int64
		what string
	}{{c.Records, "read"}, {c.Rejected, "rejected"}, {c.Duplicates, "repeated"}, {c.Fixed, "fixed"}, {c.Warned, "warned of"}, {c.Written, "written"}, {c.Retired, "retired"}} {
		if count.n != 0 {
			parts = append(parts, fmt.Sprintf("%s %s", humanize.Comma(count.n), count.what))
		}
	}
	if len(parts) == 0 {
		return "no rows"
	}
	return strings.Join(parts, ", ")
}
