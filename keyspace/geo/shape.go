package geo

import (
	"math"
	"slices"
)

const (
	earthRadius = 6372797.560856 // in metres, like every length here
	halfEquator = 20037726.37
	degree      = math.Pi / 180
)

func radians(degrees float64) float64 { return float64(degrees * degree) }

// meridianDistance is the distance between two latitudes.
func meridianDistance(from, to float64) float64 {
	return earthRadius * math.Abs(radians(to)-radians(from))
}

// distance is along a great circle, by the haversine formula.
func distance(from, to point) float64 {
	across := math.Sin((radians(to.lon) - radians(from.lon)) / 2)
	if across == 0 {
		return meridianDistance(from.lat, to.lat)
	}
	lat1, lat2 := radians(from.lat), radians(to.lat)
	along := math.Sin((lat2 - lat1) / 2)
	haversine := float64(along*along) + float64(math.Cos(lat1)*math.Cos(lat2)*across*across)
	return 2 * earthRadius * math.Asin(min(math.Sqrt(haversine), 1))
}

// shape is where a search looks: a box or a circle.
type shape struct {
	center point
	box    bool
	// These reach from the center to the sides. For a circle, both are its radius.
	halfWidth, halfHeight float64
}

// locate returns a point's distance from the center, if it is inside.
func (s *shape) locate(p point) (_ float64, inside bool) {
	// The cheapest test comes first. For a circle it is only a shortcut, so it leaves room for rounding.
	northward := meridianDistance(p.lat, s.center.lat)
	if !s.box {
		if northward > s.halfHeight+1 {
			return 0, false
		}
		d := distance(s.center, p)
		return d, d <= s.halfWidth
	}
	if northward > s.halfHeight || distance(p, point{s.center.lon, p.lat}) > s.halfWidth {
		return 0, false
	}
	return distance(s.center, p), true
}

// bounds returns an area around the shape, which is widest on the side that is nearer to a pole.
func (s *shape) bounds() area {
	height := s.halfHeight / earthRadius / degree
	poleward := s.center.lat + height
	if s.center.lat < 0 {
		poleward = s.center.lat - height
	}
	width := s.halfWidth / earthRadius / math.Cos(radians(poleward)) / degree
	return area{s.center.lon - width, s.center.lon + width, s.center.lat - height, s.center.lat + height}
}

// level estimates at which level a cell and its neighbours cover the shape.
func (s *shape) level() uint {
	reach := s.halfWidth
	if s.box {
		reach = math.Sqrt(float64(s.halfWidth*s.halfWidth) + float64(s.halfHeight*s.halfHeight))
	}
	if reach == 0 {
		return finest
	}
	level := -1
	for ; reach < halfEquator; reach *= 2 {
		level++
	}
	for _, narrowerFrom := range [...]float64{66, 80} { // cells narrow towards the poles
		if math.Abs(s.center.lat) > narrowerFrom {
			level--
		}
	}
	return uint(min(max(level, 1), finest))
}

// neighbourhood is a cell and those around it, in the order in which Redis searches them.
var neighbourhood = [...]struct{ east, north int }{{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}

// appendCells appends up to nine distinct cells that together cover the shape.
func (s *shape) appendCells(cells []cell) []cell {
	bounds, middle := s.bounds(), cellAt(s.center, s.level())
	covered := middle.moved(0, 1).area().north >= bounds.north && middle.moved(0, -1).area().south <= bounds.south &&
		middle.moved(1, 0).area().east >= bounds.east && middle.moved(-1, 0).area().west <= bounds.west
	if !covered && middle.level > 1 {
		middle = cellAt(s.center, middle.level-1)
	}
	own := middle.area()
	for _, to := range neighbourhood {
		needless := to.north > 0 && own.north > bounds.north || to.north < 0 && own.south < bounds.south ||
			to.east > 0 && own.east > bounds.east || to.east < 0 && own.west < bounds.west
		if next := middle.moved(to.east, to.north); (!needless || middle.level == 1) && !slices.Contains(cells, next) {
			cells = append(cells, next)
		}
	}
	return cells
}
