package dataset

import (
	"context"
	"errors"
	"maps"
	"slices"
)

// Read understands the file at path. The format is found from its content; name,
// the file's name as uploaded, only sharpens refusals.
func Read(ctx context.Context, path, name string, meta Meta) (*Dataset, error) {
	return nil, errors.ErrUnsupported
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
