package storage

import "example.org/broker/storage/disk"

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
