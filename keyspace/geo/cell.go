// Package geo has the geospatial commands. A place is a member of a sorted set whose score is its
// geohash, so the places in any one cell of the grid are a range of scores.
//
// Scores, distances and the order of results are Redis's, which rests on doing the same floating-point
// operations in the same order. Products are converted with float64 where a sum follows, or some
// processors would fuse the two and round differently.
package geo

// point is a position in degrees.
type point struct{ lon, lat float64 }

// The grid covers what the Web Mercator projection does.
const (
	maxLon = 180
	maxLat = 85.05112878
)

// finest is the level of the cells that scores stand for: under a metre wide.
const finest = 26

// cell is a part of a grid that has 2^level columns and as many rows.
type cell struct {
	x, y  uint32
	level uint
}

func cellAt(p point, level uint) cell {
	return cell{slot(p.lon, maxLon, level), slot(p.lat, maxLat, level), level}
}

// slot says into which of 2^level equal parts of the range ±limit a coordinate falls. The limit itself
// falls just outside, as in Redis.
func slot(degrees, limit float64, level uint) uint32 {
	return uint32((degrees + limit) / (2 * limit) * float64(uint32(1)<<level))
}

// edge is where a slot begins.
func edge(slot uint32, limit float64, level uint) float64 {
	return float64(float64(slot)/float64(uint32(1)<<level)*(2*limit)) - limit
}

// area is a rectangle in degrees.
type area struct{ west, east, south, north float64 }

func (c cell) area() area {
	return area{
		edge(c.x, maxLon, c.level), edge(c.x+1, maxLon, c.level),
		edge(c.y, maxLat, c.level), edge(c.y+1, maxLat, c.level),
	}
}

// moved returns the cell some columns to the east and some rows to the north. The grid wraps around.
func (c cell) moved(east, north int) cell {
	if east != 0 {
		c.x = (c.x + uint32(east)) % (1 << c.level)
	}
	if north != 0 {
		c.y = (c.y + uint32(north)) % (1 << c.level)
	}
	return c
}

// hash interleaves the bits of the column and the row, the column's first.
func (c cell) hash() uint64 { return spread(c.x)<<1 | spread(c.y) }

// scores returns the first score in the cell, and the first after it.
func (c cell) scores() (low, high float64) {
	shift := 2 * (finest - c.level)
	return float64(c.hash() << shift), float64((c.hash() + 1) << shift)
}

func (p point) score() float64 { return float64(cellAt(p, finest).hash()) }

// pointOf returns the middle of the cell that a score stands for.
func pointOf(score float64) point {
	hash := uint64(int64(score))
	a := cell{squeeze(hash >> 1), squeeze(hash), finest}.area()
	return point{min((a.west+a.east)/2, maxLon), min((a.south+a.north)/2, maxLat)}
}

// appendGeohash appends the standard text form, whose grid reaches the poles. A score has bits for
// only ten of its eleven digits.
func (p point) appendGeohash(dst []byte) []byte {
	const digits = "0123456789bcdefghjkmnpqrstuvwxyz"
	hash := cell{slot(p.lon, maxLon, finest), slot(p.lat, 90, finest), finest}.hash()
	for shift := 2*finest - 5; shift >= 0; shift -= 5 {
		dst = append(dst, digits[hash>>shift%32])
	}
	return append(dst, '0')
}

// spread moves each bit i to 2i.
func spread(n uint32) uint64 {
	x := uint64(n)
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x | x<<8) & 0x00ff00ff00ff00ff
	x = (x | x<<4) & 0x0f0f0f0f0f0f0f0f
	x = (x | x<<2) & 0x3333333333333333
	return (x | x<<1) & 0x5555555555555555
}

// squeeze undoes spread, and ignores the odd bits.
func squeeze(x uint64) uint32 {
	x &= 0x5555555555555555
	x = (x | x>>1) & 0x3333333333333333
	x = (x | x>>2) & 0x0f0f0f0f0f0f0f0f
	x = (x | x>>4) & 0x00ff00ff00ff00ff
	x = (x | x>>8) & 0x0000ffff0000ffff
	return uint32(x | x>>16)
}
