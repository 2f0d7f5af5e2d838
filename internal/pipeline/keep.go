package pipeline

import "context"

func (r *run) purge(context.Context) error { return nil }
