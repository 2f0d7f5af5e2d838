package importer

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestQuotedTextReachesTheCommand(t *testing.T) {
	variable := regexp.MustCompile(`\$DAY`)
	pieces := []string{"$DAY", "$", "'", `"`, `\`, "`", " ", "\n", "*", "~", "#", ";", "(", "}", "=", "a", "账"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8).Draw(t, "pieces"), "")
		got, err := exec.Command("sh", "-c", "DAY='1 2'; printf '[%s]' "+Quote(text)+" "+QuoteAround(text, variable)).Output()
		if want := "[" + text + "][" + strings.ReplaceAll(text, "$DAY", "1 2") + "]"; err != nil || string(got) != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}
