package strict

import (
	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json/jsontext"
)

// Patch applies a user's JSON merge patch (RFC 7386) to an object: objects are merged, null removes a member, and all else replaces.
func Patch(object, patch []byte) ([]byte, error) {
	var members map[string]jsontext.Value
	if err := Decode(patch, &members); err != nil || members == nil {
		return object, err
	}
	return jsonpatch.MergePatch(object, patch)
}
