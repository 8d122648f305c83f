package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/fieldtwin/fieldtwin/internal/ffmpeg"
	"github.com/fieldtwin/fieldtwin/internal/store"
)

// mediaType does not ask the system's table, so that every machine gives the same answer.
func mediaType(name string) string {
	known := map[string]string{
		".gif": "image/gif", ".png": "image/png", ".mp4": "video/mp4", ".csv": "text/csv; charset=utf-8", ".json": "application/json",
		".html": "text/html; charset=utf-8",
	}
	return cmp.Or(known[path.Ext(name)], "application/octet-stream")
}

var hasFFmpeg = ffmpeg.CanEncode

// offered lists the stored artifacts and, where ffmpeg is installed, an MP4 beside each GIF.
func offered(stored []Artifact) []Artifact {
	all := []Artifact{}
	for _, a := range slices.SortedStableFunc(slices.Values(stored), byPage) {
		all = append(all, a)
		if stem, isGIF := strings.CutSuffix(a.Name, ".gif"); isGIF && hasFFmpeg() {
			all = append(all, Artifact{Name: stem + ".mp4", MediaType: mediaType(".mp4")})
		}
	}
	return all
}

// byPage orders files by name, but sensors.png before sensors-2.png, and that before sensors-10.png.
func byPage(a, b Artifact) int {
	series := func(file Artifact) string {
		return strings.TrimRight(strings.TrimSuffix(file.Name, path.Ext(file.Name)), "-0123456789") + path.Ext(file.Name)
	}
	return cmp.Or(cmp.Compare(series(a), series(b)), cmp.Compare(len(a.Name), len(b.Name)))
}

// OpenArtifact opens a file of a job that has succeeded.
func (s *Service) OpenArtifact(ctx context.Context, id, name string) (Download, error) {
	status, err := s.scheduler.Status(ctx, id)
	if err != nil {
		return Download{}, err
	}
	last, source := status.Last, name
	if stem, isMP4 := strings.CutSuffix(name, ".mp4"); isMP4 {
		source = stem + ".gif"
	}
	if !slices.ContainsFunc(last.Artifacts, func(a Artifact) bool { return a.Name == source }) {
		return Download{}, fmt.Errorf("artifact %.60q was %w in this job, whose state is %s", name, store.ErrNotFound, last.State)
	}
	key := status.ArtifactKey(name)
	file, err := s.store.Open(ctx, key)
	if source != name && errors.Is(err, store.ErrNotFound) {
		if err = s.makeMP4(ctx, id, status.ArtifactKey(source), key); err == nil {
			file, err = s.store.Open(ctx, key)
		}
	}
	return Download{File: file, Name: name, MediaType: mediaType(name), Tag: last.Attempt + "-" + name}, err
}

// makeMP4 is left until someone asks, as starting ffmpeg takes longer than a whole small forecast.
func (s *Service) makeMP4(ctx context.Context, job, gifKey, key string) error {
	if !hasFFmpeg() {
		return fmt.Errorf("an ffmpeg with libx264 or libopenh264 was %w, so there is only the GIF; for an MP4, %s, and restart it", store.ErrNotFound, ffmpeg.Install)
	}
	return s.converters.enter(ctx, func() error { return s.convert(ctx, job, gifKey, key) })
}

func (s *Service) convert(ctx context.Context, job, gifKey, key string) error {
	if made, err := store.Exists(ctx, s.store, key); err != nil || made {
		return err
	}
	err := s.store.Create(ctx, key, func(w io.Writer) error {
		return s.readFile(ctx, gifKey, func(gif io.Reader) error { return ffmpeg.FromGIF(ctx, w, gif) })
	})
	s.catalogue.Collect(context.WithoutCancel(ctx), job) // The job may have been deleted meanwhile.
	if errors.Is(err, store.ErrExists) {
		return nil
	}
	return err
}
