package dataset

import (
	"math"
	"slices"
)

// VideoSummary describes a Video.
type VideoSummary struct {
	Clips int `json:"clips"`
	// Frames counts the frames of all clips.
	Frames       int  `json:"frames"`
	ShortestClip int  `json:"shortest_clip"`
	LongestClip  int  `json:"longest_clip"`
	Width        int  `json:"width"`
	Height       int  `json:"height"`
	Channels     int  `json:"channels"`
	Binary       bool `json:"binary"`
	// Depth is what the file's pixels are.
	Depth string `json:"depth,omitempty" enums:"8-bit,16-bit,float"`
	// ClipsBelow and ClipsAbove are the values, in the file's units, at which the camera clips, if it does.
	// They are 0 and the top of the fewest bits that hold the pixels, such as 4,095, or else an extreme value at which deep pixels pile up.
	ClipsBelow *float32 `json:"clips_below,omitempty"`
	ClipsAbove *float32 `json:"clips_above,omitempty"`
	// Levels is [offset, scale]: in 8-bit frames, a byte b stands for offset + scale b.
	// Deep pixels are stretched to fill the bytes, except that floats which span a quarter or more of 0..1 keep that scale.
	Levels []float64 `json:"levels,omitempty"`
	// Contrast is the values that pictures of the frames show as black and white.
	Contrast []float64 `json:"contrast,omitempty"`
	// Missing is the share of the kept pixels that are NaN, masked or outside the picture.
	Missing float64 `json:"missing,omitempty"`
	// SourceWidth and SourceHeight are the size of the upright picture before crop, corners and size.
	SourceWidth  int `json:"source_width"`
	SourceHeight int `json:"source_height"`
	// Crop is the part that was kept, or the box around the corners: left, top, width and height in the source's pixels.
	Crop [4]int `json:"crop"`
	Time Timing `json:"time"`
	// Points counts a clip's initial values. Dim and Extent (x0, y0, x1, y1) describe x, if there is one.
	Points      int       `json:"points,omitempty"`
	Dim         int       `json:"dim,omitempty"`
	Extent      []float64 `json:"extent,omitempty"`
	Initial     bool      `json:"initial"`
	InitialRate bool      `json:"initial_rate"`
}

// empty returns a video of this shape with no clips.
func (s *VideoSummary) empty() *Video {
	return &Video{Width: s.Width, Height: s.Height, Channels: s.Channels, Binary: s.Binary, Dim: s.Dim}
}

// clipBytes is the size of a Clip, which is five slices.
const clipBytes = 5 * 24

// summarise describes the video itself, and counts the memory that it takes.
func (v *Video) summarise() (summary *VideoSummary, bytes int64) {
	offset, scale := v.Levels()
	low, high := v.Limits()
	summary = &VideoSummary{
		Clips: len(v.Clips), ShortestClip: MaxFrames, Width: v.Width, Height: v.Height, Channels: v.Channels, Binary: v.Binary,
		ClipsBelow: ifFinite(low), ClipsAbove: ifFinite(high), Levels: []float64{offset, scale},
		Points: len(v.Clips[0].Initial), Dim: v.Dim, Initial: v.Clips[0].Initial != nil, InitialRate: v.Clips[0].InitialRate != nil,
	}
	var distinct [][]float64
	words := 2 * len(v.X)
	for i, clip := range v.Clips {
		length := len(clip.Times)
		summary.Frames += length
		summary.ShortestClip, summary.LongestClip = min(summary.ShortestClip, length), max(summary.LongestClip, length)
		bytes += int64(clipBytes + len(clip.Pixels) + 4*len(clip.Values))
		words += len(clip.Initial) + len(clip.InitialRate)
		if i == 0 || !slices.Equal(clip.Times, v.Clips[i-1].Times) {
			distinct = append(distinct, clip.Times)
			words += length
		}
	}
	summary.Time = describeTimes(distinct...)
	if v.X != nil {
		summary.Extent = extent(v.X)
	}
	return summary, bytes + 8*int64(words)
}

func ifFinite(limit float32) *float32 {
	if math.IsInf(float64(limit), 0) {
		return nil
	}
	return &limit
}
