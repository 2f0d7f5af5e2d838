package main

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dayend/internal/batch"
	"dayend/internal/calendar"
	"dayend/internal/project"
	"dayend/internal/schema"
)

func findHome(cmd *cobra.Command) (string, error) {
	dir, err := project.FindHome(cmd.Flag("home").Value.String())
	if err != nil {
		return "", batch.Usagef("%w", err)
	}
	return dir, nil
}

// work is a command's work in an open home.
type work func(cmd *cobra.Command, args []string, home *batch.Home, progress *progress) error

// inHome opens the home around a command's work.
func inHome(purpose batch.Purpose, do work) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		dir, err := findHome(cmd)
		if err != nil {
			return err
		}
		return do.in(dir, purpose, cmd, args)
	}
}

func (do work) in(dir string, purpose batch.Purpose, cmd *cobra.Command, args []string) error {
	progress := newProgress(cmd.ErrOrStderr())
	home, err := batch.Open(cmd.Context(), dir, purpose, progress)
	if err != nil {
		return err
	}
	err = do(cmd, args, home, progress)
	progress.stop()
	if closing := home.Close(); closing != nil {
		if _, said := errors.AsType[exitError](err); said {
			return closing
		}
		return errors.Join(err, closing)
	}
	return err
}

// ask has a request carried out, by serve if that is running.
func ask(cmd *cobra.Command, req batch.Request) (batch.Reply, *progress, error) {
	p := newProgress(cmd.ErrOrStderr())
	defer p.stop()
	dir, err := findHome(cmd)
	if err != nil {
		return batch.Reply{}, p, err
	}
	reply, err := batch.Ask(cmd.Context(), dir, req, p)
	return reply, p, err
}

func reasonFlag(cmd *cobra.Command, req *batch.Request) {
	cmd.Flags().StringVar(&req.Reason, "reason", "", "why, for the record")
}

// jobsNamed returns the job with a name, or all of its parts.
func jobsNamed(home *batch.Home, name string) ([]*project.Job, error) {
	jobs, err := home.Match(name)
	if err != nil {
		return nil, batch.Usagef("%w", err)
	}
	return jobs, nil
}

func connectionNamed(settings project.Settings, name string) (project.Connection, error) {
	c, ok := settings.Connections[strings.ToLower(name)]
	if !ok {
		return c, batch.Usagef("dayend.yaml has no connection %q%s", name, schema.DidYouMean(name, slices.Sorted(maps.Keys(settings.Connections))))
	}
	return c, nil
}

func completeJobs(cmd *cobra.Command, _ []string, prefix string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if dir, err := findHome(cmd); err == nil {
		if p, err := project.Open(dir, nil); err == nil {
			for _, job := range p.Jobs {
				if strings.HasPrefix(job.Name, strings.ToLower(prefix)) {
					names = append(names, job.Name)
				}
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// dateFlag is a business date as a flag's value.
type dateFlag struct{ *calendar.Date }

func (dateFlag) Type() string { return "date" }

func (f dateFlag) Set(text string) (err error) {
	*f.Date, err = calendar.Parse(text)
	return err
}

// selectionFlags adds --date and --through, which fill s together with the command's arguments.
func selectionFlags(cmd *cobra.Command, s *batch.Selection) {
	cmd.Flags().Var(dateFlag{&s.From}, "date", "the business date")
	cmd.Flags().Var(dateFlag{&s.Through}, "through", "the last of several dates")
	cmd.ValidArgsFunction = completeJobs
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		if s.From == 0 && s.Through != 0 {
			return errors.New("--through needs --date")
		}
		if s.Patterns = args; s.Through == 0 {
			s.Through = s.From
		}
		return nil
	}
}

func require(cmd *cobra.Command, flag string) { cobra.CheckErr(cmd.MarkFlagRequired(flag)) }
