package fit

import (
	"context"

	"github.com/fieldtwin/fieldtwin/model/infer"
	"github.com/fieldtwin/fieldtwin/model/kalman"
)

// LastAt is Last with some parameters moved to other values.
func (a *Assimilated) LastAt(ctx context.Context, values infer.Values) (kalman.State, error) {
	space, err := a.fit.StateSpaces(0, nil)(ctx, values)
	if err != nil {
		return kalman.State{}, err
	}
	filtered, err := space.Model.Filter(ctx, space.Observer)
	return filtered.Last, err
}
