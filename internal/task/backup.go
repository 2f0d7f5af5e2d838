package task

import (
	"context"
	"errors"
	"io"

	"dayend/internal/ledger"
	"dayend/internal/repository"
)

func (s Site) backup(context.Context, Order, repository.Attempt, io.Writer) (ledger.Entry, error) {
	return ledger.Entry{}, errors.ErrUnsupported
}
