// Package fault marks the errors that a user caused and can mend, so that any
// layer can refuse input and the API can answer 4xx at the right field.
package fault

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
)

// Error is a refusal of the user's input.
type Error struct {
	// Field is the dotted path of the offending field, such as
	// "physics.mesh.elements". It is empty when no single field is at fault.
	Field string
	// Reason names the cause and, where there is one, the remedy.
	Reason string
	// TooLarge marks input that is well formed but past a stated limit.
	TooLarge bool
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Reason
	}
	return e.Field + ": " + e.Reason
}

// Invalid refuses the value of a field.
func Invalid(field, format string, args ...any) error {
	return &Error{Field: field, Reason: fmt.Sprintf(format, args...)}
}

// Limit refuses input that is past a stated limit.
func Limit(field, format string, args ...any) error {
	return &Error{Field: field, Reason: fmt.Sprintf(format, args...), TooLarge: true}
}

// Within puts a refusal's field under parent. Other errors, and nil, pass through.
func Within(parent string, err error) error {
	if inner, ok := errors.AsType[*Error](err); ok && inner.Field != "" {
		parent += "." + inner.Field
	}
	return At(parent, err)
}

// At moves a refusal to another field. Other errors, and nil, pass through.
func At(field string, err error) error {
	inner, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	return &Error{Field: field, Reason: inner.Reason, TooLarge: inner.TooLarge}
}

// Bytes words a size for a refusal. It takes a float, as an estimate may be past any integer.
func Bytes(size float64) string { return humanize.IBytes(uint64(min(size, 1<<63))) }

// Conflict refuses a request that the present state of things does not allow.
type Conflict string

func (c Conflict) Error() string { return string(c) }

// Busy refuses a request that may well succeed if it is sent again later.
type Busy string

func (b Busy) Error() string { return string(b) }
