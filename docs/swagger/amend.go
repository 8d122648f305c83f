//go:build ignore

// Amend mends what swag wrote into swagger.json, so that generated clients work,
// and then applies amendments.json as a JSON merge patch (RFC 7386). That says
// what swag's comments cannot: whole examples, and fields of more than one type.
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

type object = map[string]any

func main() {
	path := filepath.Join(os.Args[1], "swagger.json")
	// Which package holds a type is nothing to a client, and its name must not change with that.
	text := strings.NewReplacer(`"catalogue.`, `"jobs.`, `/catalogue.`, `/jobs.`, `-catalogue_`, `-jobs_`, `"schedule.`, `"jobs.`, `/schedule.`, `/jobs.`).
		Replace(string(must(os.ReadFile(path))))
	var file object
	check(json.Unmarshal(must(jsonpatch.MergePatch([]byte(text), must(os.ReadFile(filepath.Join(os.Args[1], "amendments.json"))))), &file))
	definitions := file["definitions"].(object)
	for _, definition := range definitions {
		for _, property := range properties(definition) {
			unwrap(property.(object), definitions)
		}
	}
	for _, route := range file["paths"].(object) {
		for _, operation := range route.(object) {
			listProblems(operation.(object))
			keepZeros(operation.(object)["parameters"], definitions)
		}
	}
	check(os.WriteFile(path, append(must(json.MarshalIndent(file, "", "  ")), '\n'), 0o666))
}

// listProblems adds the media types of errors, as a client reads only the types that are listed.
func listProblems(operation object) {
	if _, fails := operation["responses"].(object)["default"]; fails {
		types, _ := operation["produces"].([]any)
		if !slices.Contains(types, "application/json") {
			types = append(types, "application/json")
		}
		operation["produces"] = append(types, "application/problem+json")
	}
}

func properties(schema any) object {
	found, _ := schema.(object)["properties"].(object)
	return found
}

func target(reference any, definitions object) object {
	return definitions[strings.TrimPrefix(reference.(string), "#/definitions/")].(object)
}

// unwrap removes the allOf in which swag puts a reference so as to describe it. Generators take that for inheritance.
func unwrap(property, definitions object) {
	all, _ := property["allOf"].([]any)
	if len(all) != 1 {
		return
	}
	reference := all[0].(object)["$ref"]
	named := target(reference, definitions)
	if named["type"] != "string" {
		clear(property)
		property["$ref"] = reference
		return
	}
	delete(property, "allOf")
	for _, name := range []string{"type", "enum"} {
		if property[name] == nil && named[name] != nil {
			property[name] = named[name]
		}
	}
}

// keepZeros has a client tell a zero from a field left out, and send no null for the latter, in all that a request may hold.
func keepZeros(node any, definitions object) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			keepZeros(item, definitions)
		}
	case object:
		if reference, ok := node["$ref"]; ok {
			keepZeros(target(reference, definitions), definitions)
		}
		for _, property := range properties(node) {
			switch property := property.(object); property["type"] {
			case "number", "integer", "boolean":
				property["x-nullable"] = true
			case "array":
				property["x-omitempty"] = true
			}
		}
		for _, child := range node {
			keepZeros(child, definitions)
		}
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
