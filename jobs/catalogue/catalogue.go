// Package catalogue keeps a store's datasets, models, jobs and twins whole: it
// adds, lists and deletes them, and knows what relies on what. The store holds:
//
//	datasets/…/ID.json   a record, written once; so for models, jobs and twins
//	files/ID/data        a dataset's or a model's content
//	files/ID/original    a dataset's file as it was uploaded
//	files/ID/holders/H   a model or twin that relies on this
//	loose/ID             files that may have no record
package catalogue

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"github.com/fieldtwin/fieldtwin/internal/store"
)

// The nouns of the collections.
const (
	Datasets = "dataset"
	Models   = "model"
	Jobs     = "job"
	Twins    = "twin"
)

// Catalogue is one process's view of the records in a store.
type Catalogue struct {
	Store store.Store
	Log   *slog.Logger
	// JobsInNeed returns the unfinished jobs that rely on a dataset or a model.
	JobsInNeed func(ctx context.Context, id string) ([]Ref, error)
}

// Ref points to a record.
type Ref struct {
	Kind string `json:"kind" enums:"dataset,model,job,twin"`
	ID   string `json:"id"`
	// Name is that of a dataset's file.
	Name string `json:"name,omitempty" example:"rod.csv"`
}

func (r Ref) String() string {
	if r.Name == "" {
		return r.Kind + " " + r.ID
	}
	return fmt.Sprintf("%s %s (%q)", r.Kind, r.ID, r.Name)
}

// Folder holds all the files of a record.
func Folder(id string) string { return "files/" + id }

// DataKey is where a dataset's or a model's content lies.
func DataKey(id string) string { return Folder(id) + "/data" }

// Records returns the collection of a noun.
func Records[T any](c *Catalogue, noun string) store.Collection[T] {
	return store.Collection[T]{Store: c.Store, Noun: noun}
}

// Has reports whether a valid id is in any of the collections with these nouns.
func (c *Catalogue) Has(ctx context.Context, id string, nouns ...string) (bool, error) {
	for _, noun := range nouns {
		if present, err := store.Exists(ctx, c.Store, Records[any](c, noun).Key(id)); err != nil || present {
			return present, err
		}
	}
	return false, nil
}

// IDs lists a folder whose files are named by ids.
func (c *Catalogue) IDs(ctx context.Context, folder string) ([]string, error) {
	return store.Names(ctx, c.Store, folder, "", 0, store.ValidID)
}

// Add calls write, which stores id's files and lastly its record. Without that record the files are freed, even if this process dies.
func (c *Catalogue) Add(ctx context.Context, id string, write func() error) error {
	if err := c.markLoose(ctx, id); err != nil {
		return err
	}
	defer c.Collect(context.WithoutCancel(ctx), id)
	return write()
}

// ReadFile passes a stored file to read, and stops it when ctx ends.
func (c *Catalogue) ReadFile(ctx context.Context, key string, read func(io.Reader) error) error {
	file, err := c.Store.Open(ctx, key)
	if err != nil {
		return err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	return read(file)
}
