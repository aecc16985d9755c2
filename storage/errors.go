package storage

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/broker/storage/disk"
)

// DamageError says that stored data is missing or is not what was written.
type DamageError = disk.DamageError

// CatchDamage is deferred to turn the panic of a failed Load or Decoder into *err. Loading panics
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

// manyErrors is errors.Join for a line of the log.
type manyErrors []error

// oneLine joins the errors that are not nil.
func oneLine(lists ...[]error) error {
	var all manyErrors
	for _, err := range slices.Concat(lists...) {
		if several, ok := errors.AsType[manyErrors](err); ok {
			all = append(all, several...)
		} else if err != nil {
			all = append(all, err)
		}
	}
	if len(all) == 0 {
		return nil
	}
	return all
}

func (all manyErrors) Error() string {
	const most = 8
	var texts []string
	for _, err := range all[:min(len(all), most)] {
		texts = append(texts, err.Error())
	}
	if len(all) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(all)-most))
	}
	return strings.Join(texts, "; ")
}

func (all manyErrors) Unwrap() []error { return all }
