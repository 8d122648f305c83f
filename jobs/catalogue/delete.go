package catalogue

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

// Delete frees a record and its files, unless something relies on it.
func (c *Catalogue) Delete(ctx context.Context, noun, id string) error {
	records := Records[json.RawMessage](c, noun)
	record, err := records.Get(ctx, id)
	if err != nil {
		return err
	}
	ref := Ref{Kind: noun, ID: id}
	if noun == Datasets {
		var named struct{ Name string }
		_ = json.Unmarshal(record, &named) // A damaged record can be deleted too.
		ref.Name = named.Name
	}
	if err := c.checkUnused(ctx, ref); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Minute)
	defer cancel()
	// Deleting must work on a full disk, which is when it is needed most.
	if err := c.markLoose(ctx, id); err != nil && !errors.Is(err, store.ErrFull) {
		return err
	}
	if err := records.Delete(ctx, id); err != nil {
		return err
	}
	// A job accepted since the first look has not seen the record go, so it wins.
	if err := c.checkUnused(ctx, ref); err != nil {
		return errors.Join(err, records.Create(ctx, id, record))
	}
	c.Collect(ctx, id)
	c.Log.Info(noun+" deleted", noun, id)
	return nil
}
