// Package strict reads users' JSON, refusing what a lenient reader would guess
// at or drop: unknown, repeated or miscapitalised names, and lists of the wrong length.
package strict

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fieldtwin/fieldtwin/internal/fault"
)

const (
	// MaxDepth is how deeply objects and lists may nest.
	MaxDepth = 32
	// MaxItems bounds one list or object. A list may have a value for each node of the largest mesh.
	MaxItems = 1_000_000
)

// Bytes is about the most memory that the values of a text take once they are decoded.
// It goes by punctuation: an item of a list, a member of an object, and a map's smallest table.
func Bytes(text []byte) float64 {
	count := func(mark byte) float64 { return float64(bytes.Count(text, []byte{mark})) }
	return float64(len(text)) + 48*count(',') + 48*count('[') + 48*count(':') + 256*count('{')
}

// Decode reads one JSON value into target. Its errors are faults with the path of the field.
func Decode(text []byte, target any) error {
	if err := checkSyntax(text); err != nil {
		return err
	}
	err := json.Unmarshal(text, target, json.RejectUnknownMembers(true))
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return explain(wrong)
	}
	if err != nil {
		return notJSON(err)
	}
	return nil
}

func checkSyntax(text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return fault.Invalid("", "the JSON is empty")
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(text))
	for {
		if _, err := tokens.ReadToken(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return notJSON(err)
		}
		if tokens.StackDepth() > MaxDepth {
			return fault.Limit("", "the JSON nests more than %d levels deep", MaxDepth)
		}
		// An object's names and values are counted apart.
		if kind, length := tokens.StackIndex(tokens.StackDepth()); length > 2*MaxItems || kind == '[' && length > MaxItems {
			return fault.Limit(field(tokens.StackPointer().Parent()), "has more than %d items", MaxItems)
		}
	}
}

func notJSON(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return fault.Invalid("", "not valid JSON: %v", err)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fault.Invalid(field(syntax.JSONPointer), "is given twice")
	}
	return fault.Invalid("", "not valid JSON at byte %d: %v", syntax.ByteOffset, syntax.Err)
}

func field(pointer jsontext.Pointer) string {
	return fmt.Sprintf("%.200s", strings.Join(slices.Collect(pointer.Tokens()), "."))
}

func explain(wrong *json.SemanticError) error {
	at := field(wrong.JSONPointer)
	if own, ok := errors.AsType[*fault.Error](wrong.Err); ok {
		// A type that reads itself may already have named its place.
		if slices.Contains(strings.Split(at, "."), own.Field) {
			return &fault.Error{Field: at, Reason: own.Reason, TooLarge: own.TooLarge}
		}
		return fault.Within(at, wrong.Err)
	}
	switch {
	case errors.Is(wrong.Err, json.ErrUnknownName):
		return fault.Invalid(at, "unknown field %.60q; the fields here are %s",
			wrong.JSONPointer.LastToken(), strings.Join(names(wrong.GoType), ", "))
	case wrong.GoType == nil || wrong.Err != nil && reflect.PointerTo(wrong.GoType).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return fault.Invalid(at, "%v", wrong.Err)
	}
	return fault.Invalid(at, "must be %s", describe(wrong.GoType))
}

// names lists the JSON names of a struct's fields.
func names(t reflect.Type) []string {
	var found []string
	for _, f := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			found = append(found, name)
		}
	}
	return found
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "text in quotes"
	case reflect.Float32, reflect.Float64:
		return "a finite number"
	case reflect.Int, reflect.Int32, reflect.Int64:
		return "a whole number of ordinary size, with no point or exponent"
	case reflect.Uint, reflect.Uint32, reflect.Uint64:
		return "a whole number, zero or more"
	case reflect.Array:
		return fmt.Sprintf("a list of %d values", t.Len())
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}
