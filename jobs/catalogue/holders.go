package catalogue

import (
	"context"
	"fmt"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

// InUse refuses to delete a record on which others rely.
type InUse struct {
	Record Ref
	By     []Ref
}

func (e *InUse) Error() string {
	text := fmt.Sprintf("%v is needed by %v", e.Record, e.By[0])
	if len(e.By) > 1 {
		text += fmt.Sprintf(" and %d more", len(e.By)-1)
	}
	if e.By[0].Kind == Jobs {
		return text + "; cancel that job or let it finish"
	}
	return text + "; delete that first"
}

// Unwrap makes it a conflict.
func (e *InUse) Unwrap() error { return fault.Conflict(e.Error()) }

func holdersFolder(id string) string { return Folder(id) + "/holders" }

// Hold keeps datasets and models from being deleted for as long as the holder
// has a record in the collection of this noun.
func (c *Catalogue) Hold(ctx context.Context, noun, holder string, needs []string) error {
	for _, id := range needs {
		if err := store.ReplaceJSON(ctx, c.Store, holdersFolder(id)+"/"+holder, noun); err != nil {
			return err
		}
	}
	return nil
}

// checkUnused returns an InUse if any job or holder relies on a record.
func (c *Catalogue) checkUnused(ctx context.Context, record Ref) error {
	if record.Kind != Datasets && record.Kind != Models {
		return nil
	}
	users, err := c.JobsInNeed(ctx, record.ID)
	if err != nil {
		return err
	}
	holders, err := c.IDs(ctx, holdersFolder(record.ID))
	if err != nil {
		return err
	}
	for _, holder := range holders {
		noun, err := store.ReadJSON[string](ctx, c.Store, holdersFolder(record.ID)+"/"+holder)
		if err != nil {
			return err
		}
		if present, err := c.Has(ctx, holder, noun); err != nil {
			return err
		} else if present {
			users = append(users, Ref{Kind: noun, ID: holder})
		}
	}
	if len(users) > 0 {
		return &InUse{record, users}
	}
	return nil
}

// CheckPresent refuses datasets and models that have been deleted.
func (c *Catalogue) CheckPresent(ctx context.Context, ids []string) error {
	for _, id := range ids {
		if present, err := c.Has(ctx, id, Datasets, Models); err != nil {
			return err
		} else if !present {
			return fault.Conflict(id + " was deleted just now")
		}
	}
	return nil
}
