// Package swagger holds the API's description, which `go generate ./api` writes.
package swagger

import _ "embed"

// JSON is the Swagger 2.0 document.
//
//go:embed swagger.json
var JSON []byte
