//go:build ignore

// Amend merges amendments.json into swagger.json, as a JSON merge patch (RFC
// 7386). The amendments say what swag's comments cannot: examples that are
// whole objects, and fields that take more than one type.
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
)

func main() {
	path := filepath.Join(os.Args[1], "swagger.json")
	text, err := json.MarshalIndent(merge(read(path), read(filepath.Join(os.Args[1], "amendments.json"))), "", "  ")
	if err == nil {
		err = os.WriteFile(path, append(text, '\n'), 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func read(path string) (document any) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &document)
	}
	if err != nil {
		log.Fatal(err)
	}
	return document
}

func merge(target, patch any) any {
	changes, isObject := patch.(map[string]any)
	object, _ := target.(map[string]any)
	if !isObject || object == nil {
		return patch
	}
	for name, change := range changes {
		if change == nil {
			delete(object, name)
		} else {
			object[name] = merge(object[name], change)
		}
	}
	return object
}
