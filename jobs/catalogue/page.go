package catalogue

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

// MaxPage bounds the items of a Page.
const MaxPage = 200

// Page is part of a list, newest first.
type Page[T any] struct {
	Items []T `json:"items"`
	// Next is the `after` that gives the next page. The last page has none.
	Next string `json:"next,omitempty"`
}

// List fetches a page of a collection through get, leaving out what is deleted meanwhile.
func List[R, T any](ctx context.Context, records store.Collection[R], after string, limit int, get func(context.Context, string) (T, error)) (Page[T], error) {
	page := Page[T]{Items: []T{}}
	if after != "" && !store.ValidID(after) {
		return page, fault.Invalid("after", "must be the `next` of the page before")
	}
	if limit < 1 || limit > MaxPage {
		return page, fault.Invalid("limit", "must be from 1 to %d", MaxPage)
	}
	ids, err := records.IDs(ctx, after, limit+1)
	if err != nil {
		return page, err
	}
	if len(ids) > limit {
		ids, page.Next = ids[:limit], ids[limit-1]
	}
	items, failures := make([]T, len(ids)), make([]error, len(ids))
	var fetches errgroup.Group
	fetches.SetLimit(16) // On S3, each item is several round trips.
	for i, id := range ids {
		fetches.Go(func() error {
			if items[i], failures[i] = get(ctx, id); failures[i] == nil || errors.Is(failures[i], store.ErrNotFound) {
				return nil
			}
			return fmt.Errorf("%s %s: %w", records.Noun, id, failures[i])
		})
	}
	err = fetches.Wait()
	for i, item := range items {
		if failures[i] == nil {
			page.Items = append(page.Items, item)
		}
	}
	return page, err
}
