// Package version says which release this is.
package version

const (
	// Broker is our own version.
	Broker = "0.1.0"
	// Redis is the version whose behaviour we follow, and that clients are told.
	Redis = "8.8.0"
)
