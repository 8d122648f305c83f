package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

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
	dataset.Summary
}

func previewKey(id string) string { return filesFolder(id) + "/preview.png" }

// Upload is a received file that waits on the local disk. Its owner must Discard it.
type Upload struct {
	// Name is the name that the user gave it, and Path where it lies.
	Name, Path string
}

// Receive copies content to the local disk.
func (s *Service) Receive(name string, content io.Reader) (Upload, error) {
	file, err := os.CreateTemp(s.store.TempDir(), store.TempPrefix)
	if err != nil {
		return Upload{}, store.Explain(err)
	}
	upload := Upload{Name: fmt.Sprintf("%.255s", name), Path: file.Name()}
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		upload.Discard()
		return Upload{}, store.Explain(err)
	}
	return upload, nil
}

// Discard removes the file. It does nothing to the zero Upload.
func (u Upload) Discard() {
	if u.Path != "" {
		os.Remove(u.Path)
	}
}

// AddDataset reads an upload, as the JSON in meta directs if there is any, and stores it.
func (s *Service) AddDataset(ctx context.Context, upload Upload, meta []byte) (Dataset, error) {
	record := Dataset{Name: upload.Name}
	if len(meta) > 0 {
		if err := strict.Decode(meta, &record.Meta); err != nil {
			return Dataset{}, fault.Within("meta", err)
		}
	}
	content, err := s.readUpload(ctx, upload, record.Meta)
	if err != nil {
		return Dataset{}, err
	}
	record.ID = store.NewID()
	record.Created, record.Summary, record.Preview = store.IDTime(record.ID), content.Summary, content.Preview != nil
	if err := s.storeDataset(ctx, record, content); err != nil {
		return Dataset{}, err
	}
	s.log.Info("dataset added", "dataset", record.ID, "kind", record.Kind, "bytes", record.Bytes)
	return record, nil
}

func (s *Service) readUpload(ctx context.Context, upload Upload, meta dataset.Meta) (*dataset.Dataset, error) {
	if err := s.readers.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.readers.Release(1)
	content, err := dataset.Read(ctx, upload.Path, upload.Name, meta)
	if err == nil && content.Mesh != nil {
		// A mesh that no job could use is refused now.
		_, err = buildMesh(content.Mesh)
		err = fault.Within("file", err)
	}
	return content, err
}

// storeDataset writes the record last, so that a dataset is whole or absent.
func (s *Service) storeDataset(ctx context.Context, record Dataset, content *dataset.Dataset) error {
	err := s.markLoose(ctx, record.ID)
	if err == nil {
		err = s.store.Replace(ctx, dataKey(record.ID), content.Save)
	}
	if err == nil && record.Preview {
		err = s.store.Replace(ctx, previewKey(record.ID), store.Bytes(content.Preview))
	}
	if err == nil {
		err = s.datasets.Create(ctx, record.ID, record)
	}
	s.collect(context.WithoutCancel(ctx), record.ID)
	return err
}

// Dataset returns a dataset's record, or store.ErrNotFound.
func (s *Service) Dataset(ctx context.Context, id string) (Dataset, error) {
	return s.datasets.Get(ctx, id)
}

// Datasets returns a page of datasets, newest first.
func (s *Service) Datasets(ctx context.Context, after string, limit int) (Page[Dataset], error) {
	return listPage(ctx, s.datasets, after, limit, s.Dataset)
}

// OpenPreview opens the picture of a video's first frame.
func (s *Service) OpenPreview(ctx context.Context, id string) (Download, error) {
	record, err := s.Dataset(ctx, id)
	if err != nil {
		return Download{}, err
	}
	if !record.Preview {
		return Download{}, fmt.Errorf("a preview was %w: only videos have one", store.ErrNotFound)
	}
	file, err := s.store.Open(ctx, previewKey(id))
	return Download{file, "image/png", id}, err
}
