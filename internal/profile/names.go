package profile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dayend/internal/schema"
)

var notInName = regexp.MustCompile(`[^\pL\pM\pN_]+`)

// named returns the columns with names of letters, digits and _ that fit every
// engine. A heading that had to change becomes the title, which a header matches too.
func named(columns schema.Columns) schema.Columns {
	columns = slices.Clone(columns)
	taken := map[string]bool{}
	for _, c := range columns {
		taken[strings.ToLower(c.Name)] = true
	}
	for i := range columns {
		c := &columns[i]
		heading := c.Name
		if c.Name = strings.ToLower(heading); !notInName.MatchString(c.Name) && len(c.Name) <= schema.MaxName {
			continue
		}
		stem := strings.Trim(notInName.ReplaceAllString(c.Name, "_"), "_")
		if stem = strings.ToValidUTF8(stem[:min(len(stem), schema.MaxName-6)], ""); stem == "" {
			stem = fmt.Sprint("c", i+1)
		}
		c.Name, c.Title = stem, heading
		for n := 2; taken[c.Name]; n++ {
			c.Name = fmt.Sprint(stem, "_", n)
		}
		taken[c.Name] = true
	}
	return columns
}
