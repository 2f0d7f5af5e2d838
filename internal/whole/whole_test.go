package whole_test

import (
	"os"
	"path/filepath"
	"testing"

	"dayend/internal/whole"
)

func TestTheEarlierOfTwoWritersFails(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f")
	first, _ := whole.Create(path, 0o600)
	second, _ := whole.Create(path, 0o600)
	_, _ = second.WriteString("half")
	if first.Commit() == nil {
		t.Error("it named another's unfinished file")
	}
	first.Discard()
	_, _ = second.WriteString(" and half")
	err := second.Commit()
	if content, _ := os.ReadFile(path); err != nil || string(content) != "half and half" {
		t.Errorf("%q, %v", content, err)
	}
}
