package task

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dayend/internal/intake"
	"dayend/internal/project"
	"dayend/internal/repository"
)

func TestCommandDoesNotStartOffTheRecord(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	s := Site{Project: &project.Project{Home: t.TempDir()}}
	err = s.command(t.Context(), Order{Job: &project.Job{Kind: project.Run, Command: "touch ran"}}, repository.Attempt{Log: "a.log"}, full)
	if ran := intake.Exists(filepath.Join(s.Home, "ran")); ran || err == nil || !strings.Contains(err.Error(), "a.log cannot be written") {
		t.Errorf("ran %t, error %v", ran, err)
	}
}
