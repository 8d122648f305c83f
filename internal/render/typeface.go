package render

import (
	"image"
	"image/draw"
	"sync"

	xfont "golang.org/x/image/font"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
)

// glyph is a character's coverage, placed relative to the start of its baseline.
type glyph struct {
	mask    *image.Alpha
	advance fixed.Int26_6
}

// typeface draws each character once, and keeps it.
type typeface struct {
	size   font.Length
	lock   sync.Mutex
	face   xfont.Face
	glyphs map[rune]glyph
}

var titleFace, smallFace = &typeface{size: 15}, &typeface{size: 12}

func (t *typeface) glyph(r rune) glyph {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.face == nil {
		found := font.DefaultCache.Lookup(sans, t.size)
		t.face, t.glyphs = found.FontFace(72), map[rune]glyph{}
	}
	g, known := t.glyphs[r]
	if !known {
		box, mask, corner, advance, ok := t.face.Glyph(fixed.Point26_6{}, r)
		if g = (glyph{image.NewAlpha(box), advance}); ok {
			draw.Draw(g.mask, box, mask, corner, draw.Src)
			t.glyphs[r] = g
		}
	}
	return g
}

func (t *typeface) width(text string) (width int) {
	for _, r := range text {
		width += t.glyph(r).advance.Round()
	}
	return width
}

func (t *typeface) fit(text string, width int) string {
	return shorten(text, func(s string) bool { return t.width(s) <= width })
}

// write draws text from x along the baseline y.
func (c canvas) write(t *typeface, p *pen, x, y int, text string) {
	for _, r := range text {
		g := t.glyph(r)
		box := g.mask.Rect.Add(image.Pt(x, y)).Intersect(c.bounds())
		for row := box.Min.Y; row < box.Max.Y; row++ {
			covers, pixels := g.mask.Pix[g.mask.PixOffset(box.Min.X-x, row-y):], c.row(row, box.Min.X, box.Max.X)
			for i, under := range pixels {
				pixels[i] = p[(int(covers[i])*coverLevels+127)/255][under]
			}
		}
		x += g.advance.Round()
	}
}
