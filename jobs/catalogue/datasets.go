package catalogue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/store"
	"github.com/fieldtwin/fieldtwin/internal/strict"
)

// Dataset is an uploaded file, with what was understood of it.
type Dataset struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// Name is the file's name as uploaded.
	Name string `json:"name" example:"clips.npz"`
	// Meta is what was said about the file.
	Meta dataset.Meta `json:"meta"`
	// Preview says whether the dataset has a picture at /preview.
	Preview bool `json:"preview"`
	// Original says whether its file is kept at /file, so that other datasets can be derived from it.
	Original bool `json:"original"`
	// DerivedFrom is the dataset whose file was read again to make this one.
	DerivedFrom string `json:"derived_from,omitempty"`
	// MoreSensors counts the sensors of a table that a list leaves out, after the first hundred.
	MoreSensors int `json:"more_sensors,omitempty"`
	dataset.Summary
}

// Ref points to the dataset.
func (d Dataset) Ref() Ref { return Ref{Datasets, d.ID, d.Name} }

func previewKey(id string) string  { return Folder(id) + "/preview.png" }
func originalKey(id string) string { return Folder(id) + "/original" }

// Upload is a received file that waits on the local disk. Its owner must Discard it.
type Upload struct {
	// Name is the name that the user gave it, and Path where it lies.
	Name, Path string
}

// Uploads keeps the datasets of a catalogue.
type Uploads struct {
	catalogue *Catalogue
	records   store.Collection[Dataset]
	// readers bounds the files that are decoded at once.
	readers *semaphore.Weighted
	check   func(context.Context, *dataset.Dataset) error
}

// NewUploads takes a check that may refuse what a file turns out to hold.
func NewUploads(c *Catalogue, check func(context.Context, *dataset.Dataset) error) *Uploads {
	return &Uploads{c, Records[Dataset](c, Datasets), semaphore.NewWeighted(4), check}
}

// Receive copies content to the local disk.
func (u *Uploads) Receive(name string, content io.Reader) (Upload, error) {
	path, err := store.Spool(u.catalogue.Store, content)
	return Upload{fmt.Sprintf("%.255s", name), path}, err
}

// Discard removes the file. It does nothing to the zero Upload.
func (u Upload) Discard() {
	if u.Path != "" {
		os.Remove(u.Path)
	}
}

// AddDataset reads an upload, as the JSON in meta directs if there is any, and stores it.
func (u *Uploads) AddDataset(ctx context.Context, upload Upload, meta []byte) (Dataset, error) {
	return u.add(ctx, Dataset{Name: upload.Name}, upload, meta)
}

// DeriveDataset reads a dataset's file again into a new dataset, with a JSON merge patch applied to its meta.
func (u *Uploads) DeriveDataset(ctx context.Context, id string, patch []byte) (Dataset, error) {
	source, err := u.withOriginal(ctx, id)
	if err != nil {
		return Dataset{}, err
	}
	meta, err := json.Marshal(source.Meta)
	if err == nil {
		meta, err = strict.Patch(meta, patch)
	}
	if err != nil {
		return Dataset{}, fault.Within("meta", err)
	}
	upload := Upload{Name: source.Name}
	if upload.Path, err = u.catalogue.Store.Export(ctx, originalKey(id)); err != nil {
		return Dataset{}, err
	}
	defer upload.Discard()
	return u.add(ctx, Dataset{Name: source.Name, DerivedFrom: id}, upload, meta)
}

func (u *Uploads) withOriginal(ctx context.Context, id string) (Dataset, error) {
	record, err := u.Dataset(ctx, id)
	if err == nil && !record.Original {
		err = fault.Conflict(fmt.Sprintf("%v was stored by a version that did not keep the file; upload it again", record.Ref()))
	}
	return record, err
}

func (u *Uploads) add(ctx context.Context, record Dataset, upload Upload, meta []byte) (Dataset, error) {
	if len(meta) > 0 {
		if err := strict.Decode(meta, &record.Meta); err != nil {
			return Dataset{}, fault.Within("meta", err)
		}
	}
	content, err := u.ReadUpload(ctx, upload, record.Meta)
	if err != nil {
		return Dataset{}, err
	}
	record.ID, record.Original = store.NewID(), true
	record.Created, record.Summary, record.Preview = store.IDTime(record.ID), content.Summary, content.Preview != nil
	files := u.catalogue.Store
	err = u.catalogue.Add(ctx, record.ID, func() error {
		err := files.Replace(ctx, DataKey(record.ID), content.Save)
		if err == nil && record.Preview {
			err = files.Replace(ctx, previewKey(record.ID), store.Bytes(content.Preview))
		}
		if err == nil {
			err = files.Import(ctx, originalKey(record.ID), upload.Path)
		}
		if err == nil {
			err = u.records.Create(ctx, record.ID, record)
		}
		return err
	})
	if err != nil {
		return Dataset{}, err
	}
	u.catalogue.Log.Info("dataset added", "dataset", record.ID, "kind", record.Kind, "bytes", record.Bytes)
	return record, nil
}

// ReadUpload decodes a file without storing it. A refusal of the file names it.
func (u *Uploads) ReadUpload(ctx context.Context, upload Upload, meta dataset.Meta) (*dataset.Dataset, error) {
	if err := u.readers.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer u.readers.Release(1)
	content, err := dataset.Read(ctx, upload.Path, upload.Name, meta)
	if err == nil {
		err = fault.Within("file", u.check(ctx, content))
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok && upload.Name != "" && !strings.Contains(refusal.Reason, upload.Name) {
		err = &fault.Error{Field: refusal.Field, Reason: fmt.Sprintf("%s (in %q)", refusal.Reason, upload.Name), TooLarge: refusal.TooLarge}
	}
	return content, err
}

// Dataset returns a dataset's record, or store.ErrNotFound.
func (u *Uploads) Dataset(ctx context.Context, id string) (Dataset, error) {
	return u.records.Get(ctx, id)
}

// listedSensors is how many of a table's sensors a list shows. A long table may have hundreds of thousands.
const listedSensors = 100

// Datasets returns a page of datasets, newest first.
func (u *Uploads) Datasets(ctx context.Context, after string, limit int) (Page[Dataset], error) {
	return List(ctx, u.records, after, limit, func(ctx context.Context, id string) (Dataset, error) {
		record, err := u.Dataset(ctx, id)
		if table := record.Table; table != nil && len(table.Sensors) > listedSensors {
			table.Sensors, record.MoreSensors = slices.Clone(table.Sensors[:listedSensors]), len(table.Sensors)-listedSensors
		}
		return record, err
	})
}

// DeleteDataset frees a dataset. It returns an InUse while something relies on it.
func (u *Uploads) DeleteDataset(ctx context.Context, id string) error {
	return u.catalogue.Delete(ctx, Datasets, id)
}

// OpenPreview opens the picture of a video's first frame.
func (u *Uploads) OpenPreview(ctx context.Context, id string) (Download, error) {
	record, err := u.Dataset(ctx, id)
	if err != nil {
		return Download{}, err
	}
	if !record.Preview {
		return Download{}, fmt.Errorf("a preview was %w: only videos have one", store.ErrNotFound)
	}
	file, err := u.catalogue.Store.Open(ctx, previewKey(id))
	return Download{file, "preview.png", "image/png", id}, err
}

// OpenOriginal opens a dataset's file as it was uploaded.
func (u *Uploads) OpenOriginal(ctx context.Context, id string) (Download, error) {
	record, err := u.withOriginal(ctx, id)
	if err != nil {
		return Download{}, err
	}
	file, err := u.catalogue.Store.Open(ctx, originalKey(id))
	// Whatever its name says, no browser is to take a user's file for a page.
	return Download{file, record.Name, "application/octet-stream", id}, err
}

// Download is a stored file that never changes.
type Download struct {
	store.File
	Name, MediaType string
	// Tag identifies the content.
	Tag string
}
