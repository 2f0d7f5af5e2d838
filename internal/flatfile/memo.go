package flatfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// IsMemo reports whether a file is, by its name, the one that holds a dBASE table's long text.
func IsMemo(name string) bool {
	ending := strings.ToLower(path.Ext(name))
	return ending == ".dbt" || ending == ".fpt"
}

// passesOver reports whether a file among the input holds no records of its own.
func (l Layout) passesOver(name string) bool { return l.Format == DBase && IsMemo(name) }

// MemoOf returns the path of a table's memo file: among those listed, or else beside it. It is "" if there is none.
func MemoOf(table string, listed []string) string {
	for _, other := range listed {
		if IsMemo(other) && stem(filepath.Base(other)) == stem(filepath.Base(table)) &&
			(filepath.Dir(other) == filepath.Dir(table) || !slices.Contains(listed, stem(other)+filepath.Ext(table))) {
			return other
		}
	}
	for _, ending := range []string{".dbt", ".DBT", ".fpt", ".FPT"} {
		if info, err := os.Stat(stem(table) + ending); err == nil && info.Mode().IsRegular() {
			return stem(table) + ending
		}
	}
	return ""
}

// withMemos adds the memo files that were not listed, so that a checksum covers them.
func withMemos(paths []string) []string {
	for _, table := range paths {
		if strings.EqualFold(filepath.Ext(table), ".dbf") {
			if memo := MemoOf(table, paths); memo != "" && !slices.Contains(paths, memo) {
				paths = append(slices.Clip(paths), memo)
			}
		}
	}
	return paths
}

// memoFile is blocks of one size, to which a table's fields point.
type memoFile struct {
	*stream
	foxPro    bool
	blockSize int64
	perRecord int // fields that point to it
}

// memo is a field's text, or why it cannot be had.
type memo struct {
	text  []byte
	fault string
}

func openMemos(table *stream, version byte, perRecord int) (_ *memoFile, err error) {
	m, p := &memoFile{blockSize: 512, perRecord: perRecord}, table.parcel
	if p.members != nil {
		m.stream, err = p.members.find(func(name string) bool { return IsMemo(name) && strings.EqualFold(stem(name), stem(table.name)) })
	} else if beside := MemoOf(p.path, p.fellows); beside != "" {
		m.stream = &stream{name: filepath.Base(beside)}
		_, m.whole, err = p.open(beside)
	}
	if err != nil {
		return nil, err
	} else if m.stream == nil {
		return nil, fmt.Errorf("%s has memo fields, but %s.dbt or .fpt has not come with it", table.name, stem(table.name))
	}
	var header [22]byte
	if _, err := m.whole.ReadAt(header[:], 0); err != nil {
		return nil, fmt.Errorf("%s ends inside its header", m.name)
	}
	if m.foxPro = strings.EqualFold(path.Ext(m.name), ".fpt"); m.foxPro {
		m.blockSize = max(1, int64(binary.BigEndian.Uint16(header[6:])))
	} else if size := binary.LittleEndian.Uint16(header[20:]); version != 0x83 && size != 0 {
		m.blockSize = int64(size)
	}
	return m, nil
}

// read returns the memo that a field points to, of at most limit bytes.
func (m *memoFile) read(pointer []byte, limit int) memo {
	number, err := strconv.ParseUint("0"+string(bytes.Trim(pointer, " \x00")), 10, 32)
	if len(pointer) == 4 && string(pointer) != "    " {
		number, err = uint64(binary.LittleEndian.Uint32(pointer)), nil
	}
	if err != nil {
		return memo{fault: fmt.Sprintf("% X is not a place in %s", pointer, m.name)}
	} else if number == 0 {
		return memo{}
	}
	at := int64(number) * m.blockSize
	var size int64
	var head [8]byte
	_, _ = m.whole.ReadAt(head[:], at) // a short file is found out below
	switch {
	case m.foxPro:
		at, size = at+8, int64(binary.BigEndian.Uint32(head[4:]))
	case string(head[:4]) == "\xFF\xFF\x08\x00": // dBASE IV
		at, size = at+8, max(0, int64(binary.LittleEndian.Uint32(head[4:]))-8)
	default:
		size = m.lengthToMark(at, limit)
	}
	if size > int64(limit) {
		return memo{fault: fmt.Sprintf("its memo, in block %d of %s, makes the record longer than max_record", number, m.name)}
	}
	if size >= 0 && at+size <= m.whole.Size() {
		text := make([]byte, size)
		if n, _ := m.whole.ReadAt(text, at); n == len(text) {
			return memo{text: text}
		}
	}
	return memo{fault: fmt.Sprintf("%s ends before the memo in block %d does; it was cut short, or is another table's", m.name, number)}
}

// lengthToMark measures a memo of dBASE III, which ends in Ctrl-Z. It returns -1 if none comes.
func (m *memoFile) lengthToMark(at int64, limit int) (size int64) {
	var piece [512]byte
	for r := io.NewSectionReader(m.whole, at, int64(limit)+1); ; {
		n, err := r.Read(piece[:])
		if i := bytes.IndexByte(piece[:n], dbaseEnd); i >= 0 {
			return size + int64(i)
		}
		if size += int64(n); size > int64(limit) {
			return size
		} else if err != nil {
			return -1
		}
	}
}
