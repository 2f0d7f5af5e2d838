package flatfile

import (
	"errors"
	"fmt"
	"slices"
)

// codePages are the marks in a dBASE header.
var codePages = map[byte]string{
	0x01: "cp437", 0x02: "cp850", 0x03: "windows-1252", 0x57: "windows-1252", 0x58: "windows-1252", 0x59: "windows-1252",
	0x4D: "gbk", 0x7A: "gbk", 0x4F: "big5", 0x78: "big5",
	0x26: "cp866", 0x65: "cp866", 0x64: "cp852", 0xC8: "windows-1250", 0xC9: "windows-1251",
}

// codePage checks a dBASE file's mark against its text, as many programs write
// none, or a Western one whatever the text is.
type codePage struct {
	mark     byte
	declared bool // the layout overrides the mark
	evidence []byte
	settled  bool
}

func (c *codePage) witness(text []byte) {
	if len(c.evidence) < sampleSize && firstHigh(text) >= 0 {
		c.evidence = append(append(c.evidence, text...), ' ')
	}
}

// judge says, once the evidence is in, whether the text cannot be in cs.
func (c *codePage) judge(cs *charset, last bool) error {
	if c.settled || !last && len(c.evidence) < sampleSize {
		return nil
	}
	c.settled = true
	if err := cs.checkSample(c.evidence); err != nil || c.declared || len(c.evidence) == 0 {
		return err
	}
	switch name := codePages[c.mark]; {
	case name == "" && c.mark != 0:
		return fmt.Errorf("its code page mark, %02X, is not one that dayend knows; set encoding", c.mark)
	case name == "" && !mostlyCommonChinese(c.evidence):
		return errors.New("it has no code page mark, and its text is not plainly GBK; set encoding, such as gbk, big5 or windows-1252")
	case slices.Contains([]string{"cp437", "cp850", "windows-1252"}, name) && mostlyPaired(c.evidence):
		return fmt.Errorf("it is marked as %s, but its text looks Chinese; set encoding: gbk (or big5, or %[1]s if the mark is right)", name)
	}
	return nil
}

// mostlyCommonChinese reports whether four in five characters outside ASCII are,
// as GBK, punctuation or among the 3,755 in common use.
func mostlyCommonChinese(text []byte) bool {
	common, others := 0, 0
	for i := 0; i < len(text); i++ {
		switch lead := text[i]; {
		case lead < 0x80:
		case i+1 < len(text) && text[i+1] >= 0xA1 && (lead >= 0xB0 && lead <= 0xD7 || lead == 0xA1 || lead == 0xA3):
			common, i = common+1, i+1
		default:
			others, i = others+1, i+1
		}
	}
	return common >= 4*others
}
