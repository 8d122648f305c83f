package dataset

import (
	"fmt"

	"github.com/fieldtwin/fieldtwin/internal/cores"
	"github.com/fieldtwin/fieldtwin/internal/memory"
)

// reel is a clip whose frames can be decoded in any order.
type reel struct {
	times []float64
	// own is set if the times are the file's, and not made from dt.
	own  bool
	open func() (pages, error)
}

// pages is an open reel.
type pages interface {
	// page passes a frame to use, which must not keep it. Different frames may be used at the same time.
	page(index int, use func(page) error) error
	close()
}

// page is a frame that has not been decoded yet.
type page struct {
	name string
	source
	// need is the memory that decoding takes, and held what is reserved already.
	need, held float64
	decode     func() (picture, error)
	// note says what was assumed, if anything.
	note string
}

func (u *upload) readReels(reels []reel) (*Dataset, error) {
	times, count, own := make([][]float64, len(reels)), 0, false
	for i, r := range reels {
		times[i], count, own = r.times, count+len(r.times), own || r.own
	}
	var f *film
	var first page
	for clip, r := range reels {
		opened, err := r.open()
		if err != nil {
			return nil, err
		}
		if clip == 0 {
			if err = opened.page(0, func(p page) error { first = p; first.decode = nil; return nil }); err == nil {
				f, err = u.filmOf(first, times, count, own)
			}
		}
		if err == nil {
			err = f.putPages(clip, opened, first)
		}
		if opened.close(); err != nil {
			return nil, err
		}
	}
	return f.finish(0)
}

func (u *upload) filmOf(first page, times [][]float64, count int, own bool) (*film, error) {
	f, err := u.newFilm(first.source)
	if err != nil {
		return nil, err
	}
	if err := checkUnpacked(count, first.size.X, first.size.Y); err != nil {
		return nil, err
	}
	if first.note != "" {
		u.note("%s", first.note)
	}
	return f, f.plan(times, own)
}

// putPages decodes as many frames at once as half of the free memory holds, and fewer of very large ones.
func (f *film) putPages(clip int, opened pages, first page) error {
	const mostPages, mostBytes = 32, 1 << 28
	batch := max(1, int(min(mostPages, float64(min(memory.Room(f.ctx)/2, mostBytes))/(first.need+first.held+1))))
	for from, end := f.first[clip], f.first[clip]+len(f.video.Clips[clip].Times); from < end; from += batch {
		err := cores.Each(min(batch, end-from), func(i int) error {
			if err := f.ctx.Err(); err != nil {
				return err
			}
			return opened.page(from+i, func(p page) error { return f.putPage(clip, from+i, p, first) })
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *film) putPage(clip, index int, p, first page) error {
	if p.size != first.size || p.depth != first.depth || p.channels != first.channels {
		return refuse("%s has %s, but %s has %s", p.name, p.describe(), first.name, first.describe())
	}
	if p.orientation != first.orientation {
		return refuse("%s is marked to be turned otherwise than %s (EXIF orientation %d, not %d), as happens when a phone points down: give all the same mark",
			p.name, first.name, p.orientation, first.orientation)
	}
	release, err := f.reserve(fmt.Sprintf("decoding a picture of %d×%d pixels", p.size.X, p.size.Y), p.need)
	if err != nil {
		return err
	}
	defer release()
	decoded, err := p.decode()
	if err != nil {
		return err
	}
	return f.put(clip, index, decoded)
}

func (s source) describe() string {
	if s.depth == eightBits && s.channels == 3 { // which grey is read as, too
		return fmt.Sprintf("%d×%d pixels (%s)", s.size.X, s.size.Y, s.depth)
	}
	return fmt.Sprintf("%d×%d pixels (%s, channels: %d)", s.size.X, s.size.Y, s.depth, s.channels)
}
