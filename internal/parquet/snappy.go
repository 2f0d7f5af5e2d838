package parquet

import (
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/s2"
)

// snappy takes the place of the library's codec, which spends twice the time on
// files that are hardly smaller, and makes room for any length that damage states.
type snappy struct{}

func init() { compress.RegisterCodec(compress.Codecs.Snappy, snappy{}) }

func (snappy) Encode(dst, src []byte) []byte             { return s2.EncodeSnappy(dst, src) }
func (snappy) EncodeLevel(dst, src []byte, _ int) []byte { return s2.EncodeSnappy(dst, src) }
func (snappy) CompressBound(n int64) int64               { return int64(s2.MaxEncodedLen(int(n))) }

// Decode panics on damage, as the library expects.
func (snappy) Decode(dst, src []byte) []byte {
	size, err := s2.DecodedLen(src)
	if afford(size); err == nil {
		dst, err = s2.Decode(dst, src)
	}
	if err != nil {
		panic(err)
	}
	return dst
}
