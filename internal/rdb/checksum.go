package rdb

import (
	"encoding/binary"
	"hash/crc64"
	"sync"
)

// jones has, for each k, the CRC of each byte followed by k zeros. Package crc64 keeps such tables only for its own
// polynomials. For Redis's it goes byte by byte, or makes them anew in each call, which was most of a short DUMP.
var jones = sync.OnceValue(func() (tables *[8]crc64.Table) {
	tables = &[8]crc64.Table{*crc64.MakeTable(0x95ac9329ac4bc9b5)}
	for k := 1; k < len(tables); k++ {
		for b, sum := range tables[k-1] {
			tables[k][b] = tables[0][byte(sum)] ^ sum>>8
		}
	}
	return tables
})

// Checksum continues Redis's CRC-64, which begins with 0.
func Checksum(sum uint64, b []byte) uint64 {
	t := jones()
	for ; len(b) >= 8; b = b[8:] {
		sum ^= binary.LittleEndian.Uint64(b)
		sum = t[7][byte(sum)] ^ t[6][byte(sum>>8)] ^ (t[5][byte(sum>>16)] ^ t[4][byte(sum>>24)]) ^
			(t[3][byte(sum>>32)] ^ t[2][byte(sum>>40)] ^ (t[1][byte(sum>>48)] ^ t[0][byte(sum>>56)]))
	}
	return ^crc64.Update(^sum, &t[0], b)
}
