package automation_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dayend/internal/calendar"
	"dayend/internal/importer"
	"dayend/internal/importer/automation"
	"dayend/internal/project"
	"dayend/internal/schedule"
)

var cutOver = calendar.On(2026, 1, 27)

// A plan is what a random job was made to be.
type plan struct {
	fed     bool // its sender still sends
	idle    bool // it must never start
	retired bool // its sender stopped long ago
	late    bool // it, or something that it needs, is months behind or has never run
	sound   bool // nothing that it needs is idle or dead, so it must keep running
	daily   bool // and for every date
}

// A randomSite is the tables of a repository, whose jobs are A.J0, A.J1 and so on.
type randomSite struct {
	*rand.Rand
	tables map[string]string
	plans  []plan
}

func (s *randomSite) row(table, format string, args ...any) {
	s.tables[table] += fmt.Sprintf(format, args...) + "\n"
}

func (s *randomSite) oneIn(n int) bool { return s.IntN(n) == 0 }

func newRandomSite(seed uint64) *randomSite {
	s := &randomSite{Rand: rand.New(rand.NewPCG(seed, 0)), tables: map[string]string{
		"ETL_Job":            "ETL_System,ETL_Job,Frequency,JobType,Enable,Last_JobStatus,Last_TXDate\nA,CLOCK,0,9,1,Done," + cutOver.String() + "\n",
		"ETL_Job_Source":     "ETL_System,ETL_Job,Source\n",
		"ETL_TimeTrigger":    "ETL_System,ETL_Job,StartHour\n",
		"ETL_Job_Stream":     "ETL_System,ETL_Job,Stream_System,Stream_Job\n",
		"ETL_Job_Dependency": "ETL_System,ETL_Job,Dependency_System,Dependency_Job\n",
		"ETL_RelatedJob":     "ETL_System,ETL_Job,RelatedSystem,RelatedJob,CheckMode\n",
		"ETL_Job_Group":      "ETL_System,ETL_Job,GroupName\n",
		"ETL_Job_GroupChild": "ETL_System,ETL_Job,GroupName\n",
	}}
	for n := range 30 {
		s.plans = append(s.plans, s.job(n))
	}
	return s
}

func (s *randomSite) job(n int) plan {
	p := plan{sound: true, daily: true}
	behind := []int{0, 0, 0, 0, 1, 2, 5, 90}[s.IntN(8)]
	p.late = behind > 30
	needs := func(up int) { p.sound, p.late = p.sound && s.plans[up].sound, p.late || s.plans[up].late }
	startedBy := func(up int) {
		needs(up)
		p.daily = p.daily && s.plans[up].daily
	}
	switch trigger := s.IntN(12); {
	case n < 3 || trigger == 0:
		p.fed = true
		s.row("ETL_Job_Source", "A,J%d,S%[1]d", n)
	case trigger == 1:
		behind = []int{2, 4, 200}[s.IntN(3)]
		p.sound, p.retired = false, behind > 30
		s.row("ETL_Job_Source", "A,J%d,DEAD%[1]d", n)
	case trigger == 2:
		s.row("ETL_TimeTrigger", "A,J%d,2", n)
	case trigger == 3:
		p.idle = true
	case trigger == 4:
		s.row("ETL_Job_Group", "A,J%d,G%[1]d", n)
		for range 2 {
			up := s.IntN(n)
			startedBy(up)
			s.row("ETL_Job_GroupChild", "A,J%d,G%d", up, n)
		}
	default:
		up, other := s.IntN(n), s.IntN(n)
		startedBy(up)
		s.row("ETL_Job_Stream", "A,J%d,A,J%d", up, n)
		if s.plans[other].idle || s.plans[other].retired && !s.plans[up].late {
			s.row("ETL_Job_Stream", "A,J%d,A,J%d", other, n)
		}
	}
	for n >= 3 && s.oneIn(2) {
		up := s.IntN(n)
		if needs(up); s.oneIn(5) {
			s.row("ETL_RelatedJob", "A,J%d,A,J%d,1", n, up)
		} else {
			s.row("ETL_Job_Dependency", "A,J%d,A,J%d", n, up)
		}
	}
	frequency, jobType, enable, status, date := "0", "D", 1, "Done", (cutOver - calendar.Date(behind)).String()
	switch quirk := s.IntN(24); quirk {
	case 0, 1:
		frequency, p.daily = []string{"-1", "41"}[quirk], false
	case 2, 3:
		jobType = "V"
	case 4:
		jobType, p.idle = "9", true
	case 5:
		enable, p.idle = 0, true
	case 6, 7:
		status = []string{"Failed", "Pending"}[quirk-6]
		p.idle = p.idle || status == "Failed" && behind > 30
	case 8:
		status, date, p.late = "Ready", "", true
	}
	s.row("ETL_Job", "A,J%d,%s,%s,%d,%s,%s", n, frequency, jobType, enable, status, date)
	p.sound = p.sound && !p.idle
	return p
}

// TestRandomSitesCarryOn imports sites whose jobs stand at different dates, some
// of them dead or disabled, and opens ten more dates.
func TestRandomSitesCarryOn(t *testing.T) {
	const last = 10
	sound := 0
	for seed := range uint64(200) {
		s := newRandomSite(seed)
		p, board := s.takeOver(t)
		plans := map[*project.Job]plan{}
		for n, planned := range s.plans {
			job, err := p.Job(fmt.Sprint("a.j", n))
			check(t, err)
			plans[job] = planned
		}
		var today calendar.Date
		board.Gate = func(r *schedule.Run) bool { return (plans[r.Job].fed || !r.Job.Waits()) && r.Date <= today }
		board.Unattended()
		for today = cutOver + 1; today <= cutOver+last; today++ {
			for _, job := range p.Jobs {
				if (plans[job].fed || job.At != nil) && job.Every.Regular() && !job.Disabled {
					board.Open(job, today)
				}
			}
			for r := board.Next(); r != nil; r = board.Next() {
				if plans[r.Job].idle {
					t.Fatalf("seed %d: %s started by itself", seed, r)
				}
				board.Finish(r, schedule.Done, r.Job.Fingerprint)
			}
		}
		for job, planned := range plans {
			if !planned.sound {
				continue
			}
			sound++
			if pending := board.Pending(job); pending != 0 && pending <= cutOver+last || planned.daily && pending != cutOver+last+1 {
				root, date := board.Root(job, pending)
				t.Fatalf("seed %d: %s is stuck at %s, behind %s %s\n%s", seed, job.Name, pending, root.Name, date, s)
			}
		}
	}
	if sound < 2000 {
		t.Errorf("only %d jobs were held to keep running", sound)
	}
}

func (s *randomSite) String() (text string) {
	for name, rows := range s.tables {
		text += name + "\n" + rows
	}
	return strings.TrimSpace(text)
}

func (s *randomSite) takeOver(t *testing.T) (*project.Project, *schedule.Board) {
	home := t.TempDir()
	for name, rows := range s.tables {
		check(t, os.WriteFile(filepath.Join(home, name+".csv"), []byte(rows), 0o600))
	}
	site, err := automation.Convert(importer.Exports{Dir: home, Encoding: "utf-8", Delimiter: ","}.Tables(), home, cutOver+1)
	check(t, err)
	_, err = site.Install(home, importer.Options{})
	check(t, err)
	p, err := project.Open(home, nil)
	check(t, err)
	record := schedule.Record{Firsts: map[string]calendar.Date{}}
	for _, standing := range site.Standings {
		job, err := p.Job(standing.Job)
		check(t, err)
		if record.Firsts[job.Name] = cmp.Or(standing.Done, standing.Next); standing.Done != 0 {
			record.Runs = append(record.Runs, schedule.Run{Job: job, Date: standing.Done, State: schedule.Done, Fingerprint: schedule.TakenOver})
		}
	}
	return p, schedule.NewBoard(p, record)
}
