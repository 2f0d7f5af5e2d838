package intake

import (
	"context"
	"encoding/binary"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// listen calls closed for each file in the folders that is closed after writing
// or moved in, until ctx ends. Portable libraries report only that a file was
// created, and an empty control file is a valid one.
func listen(ctx context.Context, closed func(path string), dirs ...string) error {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return err
	}
	events := os.NewFile(uintptr(fd), "inotify")
	context.AfterFunc(ctx, func() { events.Close() })
	watched := map[uint32]string{}
	for _, dir := range dirs {
		id, err := unix.InotifyAddWatch(fd, dir, unix.IN_CLOSE_WRITE|unix.IN_MOVED_TO)
		if err != nil {
			return err
		}
		watched[uint32(id)] = dir
	}
	go func() {
		buffer := make([]byte, 64<<10)
		for n, err := events.Read(buffer); err == nil; n, err = events.Read(buffer) {
			for rest := buffer[:n]; len(rest) > 0; {
				end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
				closed(filepath.Join(watched[binary.NativeEndian.Uint32(rest)], unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end])))
				rest = rest[end:]
			}
		}
	}()
	return nil
}
