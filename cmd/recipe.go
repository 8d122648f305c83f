package cmd

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/fieldtwin/fieldtwin/internal/fault"
	"github.com/fieldtwin/fieldtwin/internal/strict"
	"github.com/fieldtwin/fieldtwin/jobs"
)

// recipe is the file that run takes: a job's spec, less the ids that uploads
// will give it. A train may have a forecast beside it, and an assimilate a plan.
type recipe struct {
	// Meta goes with the upload of FILE, and SensorsMeta with that of --sensors.
	Meta        json.RawMessage `json:"meta"`
	SensorsMeta json.RawMessage `json:"sensors_meta"`
	// Metas takes the place of Meta where several files each have their own.
	Metas []json.RawMessage `json:"metas"`
	jobs.Spec
}

func readRecipe(path string) (r recipe, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	if text, err = asJSON(text, path); err == nil {
		err = strict.Decode(text, &r)
	}
	return r, err
}

// asJSON takes JSON or YAML. A refusal names its source.
func asJSON(written []byte, source string) ([]byte, error) {
	if json.Valid(written) {
		return written, nil
	}
	text, err := yamlToJSON(written)
	if err != nil {
		return nil, fault.Invalid("", "%s is neither JSON nor YAML: %v%s", source, err, likelySlip(written))
	}
	if string(text) == "null" {
		return nil, fault.Invalid("", "%s is empty", source)
	}
	return text, nil
}

// likelySlip names what pasting and editors leave in a spec, as the parser's own message does not.
func likelySlip(text []byte) string {
	for _, slip := range [][2]string{
		{"(?m)^ *```", "has a code fence: delete it"},
		{`(?m)^\s*//`, "has a comment that starts with //: start it with #"},
		{`\x{a0}`, "has a no-break space: type a plain one"},
		{`(?m)^ *\t`, "is indented with a tab: use spaces"},
	} {
		if at := regexp.MustCompile(slip[0]).FindIndex(text); at != nil {
			return fmt.Sprintf("; line %d %s", 1+bytes.Count(text[:at[1]], []byte("\n")), slip[1])
		}
	}
	return ""
}

func yamlToJSON(text []byte) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	keysAsText(&document)
	var value any
	if err := document.Decode(&value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// keysAsText keeps a key such as 1 or 01, which may name a sensor or a boundary, as it was written.
func keysAsText(node *yaml.Node) {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode && child.Tag != "!!merge" {
			child.Tag = "!!str"
		}
		keysAsText(child)
	}
}

// metasFor returns the meta of each of so many files.
func (r recipe) metasFor(files int) ([]json.RawMessage, error) {
	switch {
	case r.Metas == nil:
		return slices.Repeat([]json.RawMessage{r.Meta}, files), nil
	case r.Meta != nil || len(r.Metas) != files:
		return nil, fault.Invalid("metas", "must have one for each of the %d files, and no meta beside it", files)
	}
	return r.Metas, nil
}
