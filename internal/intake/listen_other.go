//go:build !linux

package intake

import (
	"context"
	"errors"
)

func listen(context.Context, func(string), ...string) error { return errors.ErrUnsupported }
