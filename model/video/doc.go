// Package video fits an equation to footage, and forecasts from it.
//
// [Train] chooses a camera: a stated one where one explains the frames, and otherwise the networks of package kvae. What
// that camera reads at its sites goes through the same fit and checks as a table of sensors, unless the camera fits the
// pixels itself. The [Model] that results reads new clips, for a [Model.Forecast] or a twin.
package video
