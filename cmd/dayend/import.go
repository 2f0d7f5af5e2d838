package main

import (
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"dayend/internal/batch"
	"dayend/internal/calendar"
	"dayend/internal/importer"
	"dayend/internal/importer/automation"
	"dayend/internal/importer/talend"
	"dayend/internal/project"
	"dayend/internal/task"
)

// importFlags is where an import reads from, and how it writes.
type importFlags struct {
	exports            importer.Exports
	connection, schema string
	talend             talend.Options
	install            importer.Options
}

func importCommand() *cobra.Command {
	var f importFlags
	cmd := &cobra.Command{
		Use:   "import automation|talend [FOLDER]",
		Short: "Take over another scheduler's jobs",
		Long: `Write jobs and settings from the repository of Teradata ETL Automation, or from the control tables of Talend jobs,
and report every place where behaviour will differ. FOLDER has a CSV export of each table; --connection reads a live copy.

Import again at the cut-over, to carry over the dates that the jobs have reached by then.`,
		Example: `  dayend import automation export --home /ETL --encoding gbk --dry-run
  dayend import automation --connection old --schema etl
  dayend import talend export --params masters.properties`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || args[0] != "automation" && args[0] != "talend" {
				return errors.New("say what to import: automation or talend")
			}
			if len(args) > 2 || (len(args) == 2) == (f.connection != "") {
				return errors.New("give either one folder of CSV files, or --connection")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.exports.Encoding, "encoding", "utf-8", "of the CSV files, such as gbk")
	flags.StringVar(&f.exports.Delimiter, "delimiter", ",", "between their fields")
	flags.StringVar(&f.exports.DateFormat, "date-format", "", "how they spell dates, if that is ambiguous, such as YY/MM/DD")
	flags.StringVar(&f.connection, "connection", "", "read the tables from this connection in dayend.yaml")
	flags.StringVar(&f.schema, "schema", "", "the schema that has them there")
	flags.StringVar(&f.talend.Params, "params", "", "talend: a `file` of NAME=VALUE lines that override the jobs' parameters")
	flags.StringVar(&f.talend.Scripts, "scripts", "talend", "talend: the `folder` of exported jobs, from the home")
	flags.BoolVar(&f.install.DryRun, "dry-run", false, "check and report, but write nothing")
	flags.BoolVar(&f.install.Force, "force", false, "replace files of jobs that were edited, keeping each as FILE.orig")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir, err := findHome(cmd)
		if err != nil {
			return err
		}
		site, err := f.read(cmd, args, dir)
		if err != nil {
			return err
		}
		report, err := site.Install(dir, f.install)
		if err == nil && !f.install.DryRun && len(site.Standings) > 0 {
			_, _, err = ask(cmd, batch.Request{Action: batch.ActTakeOver, Standings: site.Standings})
		}
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), report)
		}
		_, err = io.WriteString(cmd.OutOrStdout(), report.Summary())
		return err
	}
	return cmd
}

func (f importFlags) read(cmd *cobra.Command, args []string, home string) (*importer.Site, error) {
	convert := func(tables *importer.Tables) (*importer.Site, error) {
		if f.talend.Home = home; args[0] == "talend" {
			return talend.Convert(tables, f.talend)
		}
		return automation.Convert(tables, home, calendar.Of(time.Now()))
	}
	if f.connection == "" {
		f.exports.Dir = args[1]
		return convert(f.exports.Tables())
	}
	settings, err := project.ReadSettings(home)
	if err != nil {
		return nil, err
	}
	c, err := connectionNamed(settings, f.connection)
	if err != nil {
		return nil, err
	}
	databases := task.Connections{Note: newProgress(cmd.ErrOrStderr()).Note}
	session, err := databases.Session(cmd.Context(), c)
	if err != nil {
		return nil, errors.Join(err, databases.Close())
	}
	site, err := convert(importer.Database(cmd.Context(), session, f.schema))
	return site, errors.Join(err, session.Close(), databases.Close())
}
