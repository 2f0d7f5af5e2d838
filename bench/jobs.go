package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

func jobRaces() []race {
	wide, long := scaled(5000)/10, scaled(200)
	return []race{
		jobRace("layers", fmt.Sprintf("%d empty jobs in 10 layers, 16 slots", 10*wide), 10, wide),
		jobRace("chain", fmt.Sprintf("a chain of %d such jobs", long), long, 1),
	}
}

// layered returns jobs that each wait for three of the layer before, as YAML and
// as a Makefile. The semicolon makes make start a shell.
func layered(layers, width int) (yaml, makefile string) {
	dice := rand.New(rand.NewPCG(1, 1))
	var jobs, rules strings.Builder
	var all []string
	for i := range layers * width {
		var after []string
		for n := 0; i >= width && n < min(3, width); n++ {
			after = append(after, all[(i/width-1)*width+dice.IntN(width)])
		}
		all = append(all, fmt.Sprintf("j.n%d", i))
		fmt.Fprintf(&jobs, "%s: {run: \"true\", after: [%s]}\n", all[i], strings.Join(after, ", "))
		fmt.Fprintf(&rules, "%s: %s\n\ttrue; # $@\n", all[i], strings.Join(after, " "))
	}
	return jobs.String(), fmt.Sprintf(".PHONY: %s\nall: %[1]s\n%s", strings.Join(all, " "), &rules)
}

func jobRace(name, work string, layers, width int) race {
	yaml, makefile := layered(layers, width)
	return race{
		name: name, work: work, beside: "`make -j16` through a shell",
		files:  map[string]string{"jobs/a.yaml": yaml, "Makefile": makefile},
		ours:   "dayend run --date 20260101 2>ran",
		theirs: "env -u MAKEFLAGS -u MAKELEVEL make -r -j16 >ran",
		result: `grep -o 'j\.n[0-9]*' ran | sort | cksum`,
	}
}
