package batch

import (
	"fmt"

	"dayend/internal/calendar"
	"dayend/internal/project"
	"dayend/internal/schedule"
)

// readsPurged refuses a run that would pick its date out of a table that has
// gone on and purged it. A barrier stands for the jobs behind it.
func readsPurged(board *schedule.Board, r *schedule.Run, via *project.Job, date calendar.Date, asOf bool) error {
	for _, e := range via.Upstream {
		seen := date + calendar.Date(e.Offset)
		switch {
		case !e.Reads:
		case e.Up.Kind == project.Barrier:
			if err := readsPurged(board, r, e.Up, seen, asOf || e.AsOf); err != nil {
				return err
			}
		case e.Up.Table != nil && (asOf || e.AsOf):
			for _, up := range board.Runs(e.Up) {
				if (up.Ran() || up.State == schedule.Running) && seen < e.Up.Table.Keep.Horizon(up.Date) {
					return fmt.Errorf("%s reads %s as of %s, which keep purged on %s", r, e.Up.Table.Name, seen, up.Date)
				}
			}
		}
	}
	return nil
}
