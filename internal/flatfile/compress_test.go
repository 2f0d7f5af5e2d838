package flatfile

import (
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestCompressedFiles(t *testing.T) {
	const text = "a\n1\n2\n"
	encoder, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	for method, data := range map[string]string{
		"gzip": gzipped(text), "zstd": string(encoder.EncodeAll([]byte(text), nil)),
		"bzip2": unhex("425a6839314159265359c6f735bd000002c9000010300020002000219a68334d1cb78bb9229c2848637b9ade80"),
	} {
		in := Input{Layout: layout()}
		if got := outcome(t, in, data); got != "1; 2" {
			t.Errorf("%s gives %s", method, got)
		}
		for n := 10; n < len(data); n++ {
			if got := outcome(t, in, data[:n]); !strings.Contains(got, "the "+method+" data is") {
				t.Errorf("%d bytes of %s give %s", n, method, got)
			}
		}
	}
}
