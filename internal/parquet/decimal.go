package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	pq "github.com/apache/arrow-go/v18/parquet"
	pqschema "github.com/apache/arrow-go/v18/parquet/schema"

	"dayend/internal/schema"
)

// shortDigits is the most digits that a decimal has in 64 bits.
const shortDigits = 18

func decimals(stored pq.Type, logical pqschema.DecimalLogicalType) reading {
	t := schema.Type{Kind: schema.Decimal, Precision: int(logical.Precision()), Scale: int(logical.Scale())}
	switch stored {
	case pq.Types.Int32:
		return decimalsFromIntegers[int32](t)
	case pq.Types.Int64:
		return decimalsFromIntegers[int64](t)
	case pq.Types.FixedLenByteArray:
		return decimalsFromBytes[pq.FixedLenByteArray](t)
	default:
		return decimalsFromBytes[pq.ByteArray](t)
	}
}

func decimalsFromIntegers[P int32 | int64](t schema.Type) reading {
	limit := int64(math.Pow10(t.Precision))
	return fixed(t, func(v P) (int64, error) {
		if int64(v) <= -limit || int64(v) >= limit {
			return 0, tooManyDigits(big.NewInt(int64(v)), t)
		}
		return int64(v), nil
	})
}

// decimalsFromBytes reads two's complement of any length, high byte first.
func decimalsFromBytes[P ~[]byte](t schema.Type) reading {
	if t.Precision > schema.MaxPrecision {
		return varying(schema.Text, func(text []byte, v P) ([]byte, error) {
			return append(text, spellDecimal(signed(v), t.Scale)...), nil
		})
	}
	limit := decimal128.GetScaleMultiplier(t.Precision)
	long := func(v P) (decimal128.Num, error) {
		var all [16]byte
		if len(v) > len(all) {
			if n := signed(v); n.BitLen() < 128 {
				return within(decimal128.FromBigInt(n), limit, t)
			}
			return decimal128.Num{}, tooManyDigits(signed(v), t)
		}
		if len(v) > 0 && v[0] >= 0x80 {
			for i := range all {
				all[i] = 0xff
			}
		}
		copy(all[len(all)-len(v):], v)
		return within(decimal128.New(int64(binary.BigEndian.Uint64(all[:])), binary.BigEndian.Uint64(all[8:])), limit, t)
	}
	if t.Precision > shortDigits {
		return fixed(t, long)
	}
	return fixed(t, func(v P) (int64, error) {
		n, err := long(v)
		return int64(n.LowBits()), err
	})
}

func within(n, limit decimal128.Num, t schema.Type) (decimal128.Num, error) {
	if !n.Less(limit) || !limit.Negate().Less(n) {
		return n, tooManyDigits(n.BigInt(), t)
	}
	return n, nil
}

func tooManyDigits(n *big.Int, t schema.Type) error {
	return fmt.Errorf("%.60s is not a %s", spellDecimal(n, t.Scale), t)
}

func signed(b []byte) *big.Int {
	n := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return n
}

func spellDecimal(n *big.Int, scale int) string {
	sign, digits := "", fmt.Sprintf("%0*d", scale+1, new(big.Int).Abs(n))
	if n.Sign() < 0 {
		sign = "-"
	}
	if scale == 0 {
		return sign + digits
	}
	return sign + digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
}
