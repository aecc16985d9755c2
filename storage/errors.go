package storage

import "fmt"

// DamageError says that stored data is missing or is not what was written.
type DamageError struct {
	Path string
	Err  error
}

func (e *DamageError) Error() string { return fmt.Sprintf("damaged data in %s: %v", e.Path, e.Err) }

func (e *DamageError) Unwrap() error { return e.Err }

func damaged(path, format string, args ...any) error {
	return &DamageError{Path: path, Err: fmt.Errorf(format, args...)}
}

// CatchDamage, when deferred, turns the panic of a failed Load or Decoder into *err. Loading panics
// so that every step through a list need not return an error that only its outermost caller can use.
func CatchDamage(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *DamageError:
		*err = cause
	default:
		panic(cause)
	}
}
