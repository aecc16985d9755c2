package storage

import "example.org/broker/storage/disk"

// Surplus is how many bytes a file beside the store may still take, so that the store has its reserve and room
// to work above it. Any goroutine may call it.
func (s *Store) Surplus() int64 {
	r := s.journalRoom.Load()
	space, _ := disk.SpaceAt(r.dir) // a disk that cannot tell has nothing to give
	return max(space.Free-r.reserve()-r.working, 0)
}
