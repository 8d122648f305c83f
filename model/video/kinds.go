package video

import (
	"github.com/fieldtwin/fieldtwin/model/camera"
	"github.com/fieldtwin/fieldtwin/model/camera/brightness"
	"github.com/fieldtwin/fieldtwin/model/camera/outline"
	"github.com/fieldtwin/fieldtwin/model/camera/swing"
)

// kinds are the stated cameras.
var kinds = []camera.Kind{brightness.Kind, outline.Kind, swing.Kind}
