package statfem

import "github.com/fieldtwin/fieldtwin/internal/fault"

// Refusal is the error, here and in the packages above, for input that the caller can mend. Match a *Refusal with errors.As.
type Refusal = fault.Error
