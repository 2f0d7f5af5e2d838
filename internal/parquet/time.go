package parquet

import (
	"cmp"
	"fmt"
	"math"
	"time"

	pqschema "github.com/apache/arrow-go/v18/parquet/schema"

	"dayend/internal/schema"
)

const (
	clockLayout  = "15:04:05.999999999"
	momentLayout = time.DateOnly + " " + clockLayout
)

func times(unit pqschema.TimeUnitType, wanted schema.Type) reading {
	t := schema.Type{Kind: schema.Time, Scale: schema.MaxFraction}
	ofDay := func(micros int64) (int64, error) {
		if micros < 0 || micros > (24*time.Hour).Microseconds() {
			return 0, fmt.Errorf("%d microseconds is not a time of day", micros)
		}
		return micros, nil
	}
	switch {
	case unit == pqschema.TimeUnitMillis:
		t.Scale = 3
		return fixed(t, func(v int32) (int64, error) { return ofDay(int64(v) * 1000) })
	case unit == pqschema.TimeUnitMicros:
		return fixed(t, ofDay)
	case wanted.IsText():
		return spelled(schema.Text, fromNanos, clockLayout)
	}
	return fixed(t, func(v int64) (int64, error) {
		if v%1000 != 0 {
			return 0, tooFine(fromNanos(v).Format(clockLayout))
		}
		return ofDay(v / 1000)
	})
}

func timestamps(t pqschema.TimestampLogicalType, wanted schema.Type, zone *time.Location) reading {
	scale, at := schema.MaxFraction, fromNanos
	if t.TimeUnit() == pqschema.TimeUnitMillis {
		scale, at = 3, func(v int64) time.Time { return time.UnixMilli(v).UTC() }
	} else if t.TimeUnit() == pqschema.TimeUnitMicros {
		at = func(v int64) time.Time { return time.UnixMicro(v).UTC() }
	}
	// Writers from before the mark for instants used one type for both, and readers take it for a clock's time.
	instant := t.IsAdjustedToUTC() && !t.IsFromConvertedType()
	switch {
	case instant && wanted.Kind == schema.Timestamp:
		return moments(scale, func(v int64) time.Time {
			_, offset := at(v).In(cmp.Or(zone, time.UTC)).Zone()
			return at(v).Add(time.Duration(offset) * time.Second)
		}, wanted)
	case instant && wanted.IsText():
		return spelled(schema.Text, at, momentLayout+"-07")
	case instant:
		return varying(schema.Type{Native: "timestamp with time zone"}, func(text []byte, v int64) ([]byte, error) {
			_, err := micros(at(v)) // an engine would round the rest
			return at(v).AppendFormat(text, momentLayout+"-07"), err
		})
	case t.TimeUnit() == pqschema.TimeUnitMicros:
		return fixed[int64, int64](schema.Type{Kind: schema.Timestamp, Scale: scale}, nil)
	case t.TimeUnit() == pqschema.TimeUnitMillis:
		wanted = schema.Type{}
	}
	return moments(scale, at, wanted)
}

func moments[P any](scale int, at func(P) time.Time, wanted schema.Type) reading {
	if wanted.IsText() {
		return spelled(schema.Text, at, momentLayout)
	}
	return fixed(schema.Type{Kind: schema.Timestamp, Scale: scale}, func(v P) (int64, error) { return micros(at(v)) })
}

func spelled[P any](t schema.Type, at func(P) time.Time, layout string) reading {
	return varying(t, func(text []byte, v P) ([]byte, error) { return at(v).AppendFormat(text, layout), nil })
}

func fromNanos(v int64) time.Time { return time.Unix(0, v).UTC() }

func micros(t time.Time) (int64, error) {
	const limit = math.MaxInt64 / 1_000_000
	switch {
	case t.Nanosecond()%1000 != 0:
		return 0, tooFine(t.Format(momentLayout))
	case t.Unix() <= -limit || t.Unix() >= limit:
		return 0, fmt.Errorf("the year %d is beyond a timestamp", t.Year())
	}
	return t.UnixMicro(), nil
}

func tooFine(value string) error {
	return fmt.Errorf("%s has more than the %d decimals that a second can have here; declare the column as text to keep them",
		value, schema.MaxFraction)
}
