package flatfile

/*
#cgo darwin LDFLAGS: -liconv
#include <iconv.h>
#include <stdlib.h>

static iconv_t open_converter(const char *to, const char *from) {
	iconv_t cd = iconv_open(to, from);
	return cd == (iconv_t)-1 ? NULL : cd;
}

// convert returns the number of bytes written, or -1 unless all of in converts exactly.
static long convert(iconv_t cd, char *in, size_t in_left, char *out, size_t size) {
	size_t left = size;
	if (iconv(cd, &in, &in_left, &out, &left) != 0 || iconv(cd, NULL, NULL, &out, &left) != 0) {
		iconv(cd, NULL, NULL, NULL, NULL);
		return -1;
	}
	return size - left;
}
*/
import "C"

import (
	"fmt"
	"slices"
	"sync"
	"unsafe"
)

// converter is one direction of the C library's iconv. It is safe for
// concurrent use, and lives as long as the process.
type converter struct {
	mu sync.Mutex
	cd C.iconv_t
}

func newConverter(to, from string) (*converter, error) {
	cTo, cFrom := C.CString(to), C.CString(from)
	defer C.free(unsafe.Pointer(cTo))
	defer C.free(unsafe.Pointer(cFrom))
	cd := C.open_converter(cTo, cFrom)
	if cd == nil {
		return nil, fmt.Errorf("this system's iconv cannot convert %s to %s; install the C library's gconv modules", from, to)
	}
	return &converter{cd: cd}, nil
}

// convert appends all of src, converted, to dst, or reports that it cannot.
func (c *converter) convert(dst, src []byte) ([]byte, bool) {
	if len(src) == 0 {
		return dst, true
	}
	dst = slices.Grow(dst, 4*len(src))
	room := dst[len(dst):cap(dst)]
	c.mu.Lock()
	defer c.mu.Unlock()
	n := C.convert(c.cd, (*C.char)(unsafe.Pointer(&src[0])), C.size_t(len(src)),
		(*C.char)(unsafe.Pointer(&room[0])), C.size_t(len(room)))
	return dst[:len(dst)+max(int(n), 0)], n >= 0
}
