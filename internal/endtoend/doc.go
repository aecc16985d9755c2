// Package endtoend has only tests: of the broker as a process, under clients and disks that misbehave,
// and with Redis's own tools.
package endtoend
