package remote

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dayend/internal/servertest"
)

// post sends files, with the control file as their marker.
func (s *site) post(sent files) error {
	p := Parcel{Folder: s.t.TempDir(), Marker: control, Outdated: func(name string) bool {
		_, current := sent[name]
		return strings.HasPrefix(name, "t_") && !current
	}}
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		if must(s.t, os.WriteFile(filepath.Join(p.Folder, name), []byte(sent[name]), 0o600)); name != control {
			p.Files = append(p.Files, name)
		}
	}
	return Send(s.t.Context(), s.remote(), p)
}

func TestSendReplacesAnEarlierParcel(t *testing.T) {
	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, start(t))
			first := files{"t_1": strings.Repeat("a\r\nb\n\x00", 100_000), "t_2": "", "t_3 账": "c", control: "three"}
			must(t, s.post(first))
			s.equal(s.read(s.Dir), first)

			s.send(files{"other": "stays", ".t_1.tmp": "what a crash left is longer"})
			must(t, s.post(files{"t_1": "new", control: "one"}))
			s.equal(s.read(s.Dir), files{"t_1": "new", control: "one", "other": "stays"})

			must(t, os.Mkdir(filepath.Join(s.Dir, "t_2"), 0o700))
			if err := s.post(files{"t_1": "newer", "t_2": "x", control: "two"}); err == nil || !strings.Contains(err.Error(), "to t_2") {
				t.Errorf("error is %v", err)
			}
			if _, there := s.read(s.Dir)[control]; there {
				t.Error("a marker stands beside half a parcel")
			}
		})
	}
}

// TestSendIsCutOff drops the line at ever later points, until a parcel gets through.
func TestSendIsCutOff(t *testing.T) {
	s := newSite(t, servertest.FTP(t))
	old, sent := files{"t_1": "old", "t_2": "old", "t_3": "old", control: "old"}, files{"t_1": "new", "t_2": "new", control: "new"}
	direct, halfway := s.URL, false
	for after, done := int64(0), false; !done; after += 20 {
		s.send(old)
		s.interfere(after, func() bool { return false })
		err := s.post(sent)
		if done = err == nil; err != nil && strings.Contains(err.Error(), servertest.Password) {
			t.Fatal(err)
		}
		seen := s.read(s.Dir)
		maps.DeleteFunc(seen, func(name, _ string) bool { return name[0] == '.' })
		if _, marked := seen[control]; marked && !maps.Equal(seen, old) && !maps.Equal(seen, sent) {
			t.Fatalf("cut after %d bytes, the folder has %q", after, seen)
		} else if !marked {
			halfway = true
		}
		s.URL = direct
		must(t, s.post(sent))
		s.equal(s.read(s.Dir), sent)
	}
	if !halfway {
		t.Error("no cut fell between the renames")
	}
}
