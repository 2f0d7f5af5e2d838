package translate_test

import (
	"testing"

	"dayend/internal/teradata/session/sessiontest"
)

// TestAnswers runs the statements in testdata on each engine.
func TestAnswers(t *testing.T) { sessiontest.Files(t, "testdata/*.txtar") }
