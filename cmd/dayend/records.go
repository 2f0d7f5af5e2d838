package main

import (
	"context"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"dayend/internal/project"
	"dayend/internal/repository"
)

// records completes a command that lists the repository's latest records of a kind. It works with broken definitions.
func records[T any](cmd *cobra.Command, read func(*repository.Repository, context.Context, int) ([]T, error), row func(T) (time.Time, []string)) *cobra.Command {
	cmd.Args = cobra.NoArgs
	last := cmd.Flags().Int("last", 100, "how many; -1 is all")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		dir, err := findHome(cmd)
		if err != nil {
			return err
		}
		settings, err := project.ReadSettings(dir)
		if err != nil {
			return err
		}
		store, err := repository.Open(cmd.Context(), settings.Repository)
		if err != nil {
			return err
		}
		defer store.Close()
		all, err := read(store, cmd.Context(), *last)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(cmd.OutOrStdout(), append([]T{}, all...))
		}
		rows := make([][]string, len(all))
		for i, one := range all {
			at, cells := row(one)
			for _, cell := range append([]string{at.In(settings.Timezone).Format(time.DateTime)}, cells...) {
				rows[i] = append(rows[i], oneLine(cell))
			}
		}
		return printColumns(cmd.OutOrStdout(), rows, nil)
	}
	return cmd
}

// oneLine keeps others' text from forging a line or driving the terminal.
func oneLine(text string) string {
	if text = strings.Join(strings.Fields(text), " "); strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

func eventsCommand() *cobra.Command {
	return records(&cobra.Command{
		Use:     "events",
		Short:   "List failures, late files and other events",
		Example: "  dayend events --last 20",
	}, (*repository.Repository).Events, func(e repository.Event) (time.Time, []string) {
		if e.Unsent != "" {
			e.Text += " [not sent to " + e.Unsent + "]"
		}
		return e.At, []string{e.Kind, e.Job + " " + e.Date.String(), e.Text}
	})
}

func auditCommand() *cobra.Command {
	return records(&cobra.Command{
		Use:     "audit",
		Short:   "List what operators did",
		Long:    "List operators' actions and writes, with who, when and why.",
		Example: "  dayend audit --last -1 --json",
	}, (*repository.Repository).Actions, func(a repository.Action) (time.Time, []string) {
		if a.Reason != "" {
			a.What += " (" + a.Reason + ")"
		}
		return a.At, []string{a.Who, a.What}
	})
}
