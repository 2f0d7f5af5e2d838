package automation

import (
	"maps"
	"slices"
	"strings"

	"dayend/internal/importer"
)

type system struct {
	Description string                            `yaml:",omitempty"`
	Keep        struct{ Data, Logs, Records int } `yaml:",flow"`
}

func (c *conversion) readSystems() {
	taken := importer.Names{}
	for _, row := range c.tables.Read(importer.Layout{Table: "ETL_Sys", Keys: "ETL_System", Columns: "Description DataKeepPeriod LogKeepPeriod RecordKeepPeriod"}) {
		keep := func(column string) int {
			if row.Text(column) == "" {
				return 30
			}
			return row.Number(column, 0, 100*366, 0) // what cannot be read deletes nothing
		}
		s := system{Description: row.Text("Description")}
		s.Keep.Data, s.Keep.Logs, s.Keep.Records = keep("DataKeepPeriod"), keep("LogKeepPeriod"), keep("RecordKeepPeriod")
		if name := strings.TrimSuffix(importer.JobName(row.Text("ETL_System"), ""), "."); taken[name] {
			c.Notes.Add(importer.Repeated, row.Place(), "system %s", name)
		} else if taken[name] = true; name != "" {
			c.set("systems", name, s)
		}
	}
	c.readServers()
}

// readServers takes the name of the server with the most jobs for this one.
func (c *conversion) readServers() {
	addresses := map[string]string{}
	for _, row := range c.tables.Read(importer.Layout{Table: "ETL_Server", Keys: "ETL_Server", Columns: "IPAddress", Ignored: "Description AgentPort LiveCount"}) {
		addresses[row.Text("ETL_Server")] = row.Text("IPAddress")
	}
	counts := map[string]int{}
	for _, j := range c.jobs {
		if j.server != "" {
			counts[j.server]++
		}
	}
	if len(counts) == 0 {
		return
	}
	busiest := slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
	c.set("server", "", busiest)
	for _, j := range c.jobs {
		if j.server != "" && j.server != busiest && j.jobType != virtual {
			c.Notes.Add(otherServer, j.Name, "%s", strings.TrimSpace(j.server+" "+addresses[j.server]))
		}
	}
}
