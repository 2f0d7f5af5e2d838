package flatfile

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"
)

// maxMembers is the most files that are read from one archive.
const maxMembers = 100_000

// ErrEncrypted marks a member of a zip that needs a password.
var ErrEncrypted = errors.New("it is encrypted; unpack it with its password first")

// member is an entry of an archive. Its name is only ever shown and matched: nothing is written.
type member struct {
	name string
	mode fs.FileMode
	size uint64
	open func() (io.Reader, error)
}

// members walks through an archive: a zip by name, and a tar as it is stored.
type members struct {
	parcel *parcel
	entry  func() (member, error) // io.EOF after the last
	sizes  allowance              // of those given; a sparse one is larger than its archive
	given  map[string]bool
	others []string // a few of those that the pattern left out
}

func isZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("PK\x05\x06"))
}

func isTar(head []byte) bool {
	magic := head[min(len(head), 257):]
	return bytes.HasPrefix(magic, []byte("ustar\x00")) || bytes.HasPrefix(magic, []byte("ustar  \x00"))
}

// list returns the parcel's members, or nil if it is not an archive.
func (p *parcel) list() (*members, error) {
	head, err := p.content.sample()
	if err != nil {
		return nil, err
	}
	m := &members{parcel: p, sizes: p.layout.allowance(), given: map[string]bool{}}
	switch {
	case isZip(head):
		z, err := p.content.zip()
		if err != nil {
			return nil, err
		}
		if !isWorkbook(z) {
			m.entry = zipEntries(z)
			return m, nil
		} else if p.layout.Format != XLSX {
			return nil, fmt.Errorf("%s is a workbook; set format: xlsx", p.content.name)
		}
	case isTar(head):
		m.entry = p.tarEntries()
		return m, nil
	}
	return nil, nil
}

func (s *stream) zip() (*zip.Reader, error) {
	whole, err := s.random()
	if err != nil {
		return nil, err
	}
	z, err := zip.NewReader(whole, whole.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: the zip data is truncated or damaged; have the file sent again", s.name)
	}
	const methodBzip2 = 12
	z.RegisterDecompressor(methodBzip2, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
	return z, nil
}

func zipEntries(z *zip.Reader) func() (member, error) {
	var all []member
	for _, f := range z.File {
		all = append(all, member{memberName(f.Name), f.Mode(), f.UncompressedSize64, func() (io.Reader, error) { return unzip(f) }})
	}
	slices.SortStableFunc(all, func(a, b member) int { return cmp.Compare(a.name, b.name) })
	return func() (next member, _ error) {
		if len(all) == 0 {
			return next, io.EOF
		}
		next, all = all[0], all[1:]
		return next, nil
	}
}

// unzip returns a reader that verifies the stated size and checksum at its end.
func unzip(f *zip.File) (io.Reader, error) {
	if f.Flags&1 != 0 {
		return nil, ErrEncrypted
	}
	r, err := f.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, fmt.Errorf("it is packed by the zip method %d; have it packed by Deflate", f.Method)
	} else if err != nil {
		return nil, damaged("zip", err)
	}
	return &unpacker{method: "zip", from: r}, nil
}

func (p *parcel) tarEntries() func() (member, error) {
	from := &watched{from: p.content}
	t := tar.NewReader(from)
	return func() (member, error) {
		h, err := t.Next()
		switch {
		case errors.Is(err, io.EOF) && !from.ranOut: // it ended with its blocks of zeros
			return member{}, io.EOF
		case err != nil:
			return member{}, fmt.Errorf("%s: %w", p.content.name, damaged("tar", err))
		}
		m := member{memberName(h.Name), h.FileInfo().Mode(), uint64(h.Size), func() (io.Reader, error) { return &unpacker{method: "tar", from: t}, nil }}
		switch h.Typeflag {
		case tar.TypeLink:
			m.mode = fs.ModeSymlink
		case tar.TypeXGlobalHeader:
			m.mode = fs.ModeDir
		}
		return m, nil
	}
}

// watched notes that a reader was asked for more than it had.
type watched struct {
	from   io.Reader
	ranOut bool
}

func (t *watched) Read(b []byte) (int, error) {
	n, err := t.from.Read(b)
	t.ranOut = t.ranOut || n == 0 && err != nil
	return n, err
}

// memberName reads a name that is not UTF-8 as Chinese Windows writes it.
func memberName(name string) string {
	if !utf8.ValidString(name) {
		cs, err := charsetNamed("gbk")
		if err != nil {
			cs = plainUTF8
		}
		if text, ok := cs.text([]byte(name)); ok {
			name = text
		}
	}
	return strings.TrimPrefix(plainUTF8.readable([]byte(strings.ReplaceAll(name, `\`, "/"))), "./")
}

// isClutter reports whether a member is a folder, or something that a desktop has left in one.
func (m member) isClutter() bool {
	return m.mode.IsDir() || slices.ContainsFunc(strings.Split(strings.ToLower(m.name), "/"), func(part string) bool {
		return part == "__macosx" || part == "thumbs.db" || part == "desktop.ini" || strings.HasPrefix(part, "~$") ||
			strings.HasPrefix(part, ".") && part != ".." && part != "."
	}) || strings.HasSuffix(m.name, "/")
}

// picks matches the base name, unless the pattern has a folder too.
func (l Layout) picks(name string) bool {
	if !strings.Contains(l.Members, "/") {
		name = path.Base(name)
	}
	ok, _ := path.Match(strings.ToLower(l.Members), strings.ToLower(name)) // Check has seen to the pattern
	return ok || l.Members == ""
}

// next returns the next member that holds records, or io.EOF.
func (ms *members) next() (*stream, error) {
	l, archive := ms.parcel.layout, ms.parcel.content.name
	for {
		switch m, err := ms.entry(); {
		case errors.Is(err, io.EOF) && len(ms.given) == 0 && len(ms.others) > 0:
			return nil, fmt.Errorf("%s has no file that matches members: %s; it has %s", archive, l.Members, strings.Join(ms.others, ", "))
		case errors.Is(err, io.EOF) && len(ms.given) == 0:
			return nil, fmt.Errorf("%s has no files in it", archive)
		case err != nil:
			return nil, err
		case m.isClutter() || l.passesOver(m.name):
		case !l.picks(m.name):
			ms.others = append(ms.others, m.name)[:min(len(ms.others)+1, listed)]
		case ms.given[m.name]:
			return nil, fmt.Errorf("%s has %s twice", archive, m.name)
		case len(ms.given) == maxMembers:
			return nil, fmt.Errorf("%s has more than %d files", archive, maxMembers)
		default:
			ms.given[m.name] = true
			return ms.open(m)
		}
	}
}

func (ms *members) open(m member) (*stream, error) {
	name := ms.parcel.content.name + "/" + m.name
	if !m.mode.IsRegular() {
		return nil, fmt.Errorf("%s is a link or a device, not a file; set members to leave it out", name)
	}
	r, err := m.open()
	if err = cmp.Or(err, ms.sizes.spend(m.size)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return ms.parcel.stream(name, r, nil)
}

// find returns the whole of the first member whose name is wanted, or nil. It
// reads the archive afresh, as a tar cannot go back.
func (ms *members) find(wanted func(name string) bool) (*stream, error) {
	if info, err := ms.parcel.opened[0].Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	again, err := openParcel(ms.parcel.path, ms.parcel.layout, io.Discard)
	if err != nil {
		return nil, err
	}
	defer again.Close()
	for again.members != nil {
		m, err := again.members.entry()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if wanted(again.content.name + "/" + m.name) {
			s, err := again.members.open(m)
			if err == nil {
				_, err = s.random()
			}
			return s, err
		}
	}
	return nil, nil
}
