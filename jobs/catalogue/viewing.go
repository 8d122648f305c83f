package catalogue

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/fieldtwin/fieldtwin/internal/dataset"
	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/memory"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

// What a viewing copy of a video may hold. At five bytes a value, it is made in 160 MiB.
const (
	viewingSide   = 400
	viewingValues = 32 << 20
)

// What a plot of a table shows.
const (
	plottedTraces = 24
	plottedPoints = 1000
)

func viewingKey(id string) string { return Folder(id) + "/viewing" }

// Play passes show a player of one clip of a video, as it was filmed: with no crop, corners, mask or window, and on its own clock.
// The first call makes a viewing copy from the file. If the file was not kept, it plays the frames that were.
func (u *Uploads) Play(ctx context.Context, id string, clip int, show func(*dataset.Player) error) error {
	record, err := u.Dataset(ctx, id)
	if err != nil {
		return err
	}
	key := DataKey(id)
	if needsViewingCopy(record) {
		key = viewingKey(id)
	}
	file, err := u.catalogue.Store.Open(ctx, key)
	if key != DataKey(id) && errors.Is(err, store.ErrNotFound) {
		if err = u.makeViewingCopy(ctx, record); err == nil {
			file, err = u.catalogue.Store.Open(ctx, key)
		}
	}
	if err != nil {
		return err
	}
	defer file.Close()
	player, err := dataset.OpenPlayer(file, file.Size(), clip)
	if err != nil {
		return err
	}
	return show(player)
}

// viewingSize is the longer side at which all of a video's frames fit a viewing copy.
func viewingSize(v *dataset.VideoSummary) int {
	longer := float64(max(v.SourceWidth, v.SourceHeight))
	values := float64(v.Frames) * float64(v.Channels) * float64(v.SourceWidth) * float64(v.SourceHeight)
	return int(max(1, min(longer, viewingSide, longer*math.Sqrt(viewingValues/values))))
}

func needsViewingCopy(record Dataset) bool {
	m, v := record.Meta, record.Video
	if v == nil || !record.Original {
		return false
	}
	altered := m.Crop != nil || m.Corners != nil || m.Mask != nil || m.Window != nil || m.DT != nil && record.Format != "npy"
	return altered || viewingSize(v) > max(v.Width, v.Height)
}

func (u *Uploads) makeViewingCopy(ctx context.Context, record Dataset) (err error) {
	upload := Upload{Name: record.Name}
	if upload.Path, err = u.catalogue.Store.Export(ctx, originalKey(record.ID)); err != nil {
		return err
	}
	defer upload.Discard()
	var content *dataset.Dataset
	// The whole file may lack times, or be too long or damaged outside the window, so each try keeps more of the meta.
	for _, meta := range viewingMetas(record) {
		content, err = u.ReadUpload(ctx, upload, meta)
		if _, refused := errors.AsType[*fault.Error](err); !refused {
			break
		}
	}
	if err != nil {
		return err
	}
	defer u.catalogue.Collect(context.WithoutCancel(ctx), record.ID) // The dataset may have been deleted meanwhile.
	if err = u.catalogue.Store.Create(ctx, viewingKey(record.ID), content.Save); errors.Is(err, store.ErrExists) {
		return nil
	}
	return err
}

func viewingMetas(record Dataset) []dataset.Meta {
	given := record.Meta
	given.Crop, given.Corners, given.Mask, given.Size = nil, nil, nil, dataset.Size{viewingSize(record.Video)}
	whole := given
	whole.Window = nil
	ownClock := whole
	ownClock.DT = nil
	return slices.CompactFunc([]dataset.Meta{ownClock, whole, given}, func(a, b dataset.Meta) bool {
		return a.DT == b.DT && len(a.Window) == len(b.Window)
	})
}

// Traces returns a table's sensors and inputs, thinned for a plot.
func (u *Uploads) Traces(ctx context.Context, id string) (traces []dataset.Trace, err error) {
	record, err := u.Dataset(ctx, id)
	if err != nil {
		return nil, err
	}
	if record.Table == nil {
		return nil, fault.Invalid("dataset", "is a %s, which has no readings", record.Kind)
	}
	if _, err := memory.Reserve(ctx, "the table", float64(record.Bytes)); err != nil {
		return nil, err
	}
	err = u.catalogue.ReadFile(ctx, DataKey(id), func(r io.Reader) error {
		content, err := dataset.Load(r)
		if err == nil {
			traces = content.Table.Thin(plottedTraces, plottedPoints)
		}
		return err
	})
	return traces, err
}
