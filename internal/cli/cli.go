// Package cli is the broker's command line.
package cli

// Main runs the broker with the given arguments and returns its exit status.
func Main(args []string) int { return 1 }
