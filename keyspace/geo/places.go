package geo

import (
	"math"
	"strconv"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
	"example.org/broker/keyspace"
	"example.org/broker/keyspace/sortedsets"
)

func geoadd(c *keyspace.Call) error {
	var options sortedsets.AddOptions
	triples := c.Args[2:]
flags:
	for ; len(triples) > 0; triples = triples[1:] {
		switch {
		case command.Is(triples[0], "NX"):
			options.OnlyNew = true
		case command.Is(triples[0], "XX"):
			options.OnlyExisting = true
		case command.Is(triples[0], "CH"):
			options.CountChanged = true
		default:
			break flags
		}
	}
	if len(triples) == 0 || len(triples)%3 != 0 || options.OnlyNew && options.OnlyExisting {
		return command.ErrSyntax
	}
	elements := make([]sortedsets.Element, 0, 8)
	for ; len(triples) > 0; triples = triples[3:] {
		p, err := parsePoint(triples)
		if err != nil {
			return err
		}
		elements = append(elements, sortedsets.Element{Member: triples[2], Score: p.score()})
	}
	return options.Add(c, c.Args[1], elements)
}

func geopos(c *keyspace.Call) error {
	return eachPlace(c, (*resp.Writer).NullArray, writePoint)
}

func geohash(c *keyspace.Call) error {
	return eachPlace(c, (*resp.Writer).Null, func(w *resp.Writer, p point) { w.Bulk(p.appendGeohash(make([]byte, 0, 16))) })
}

// eachPlace answers with something about each of the members that follow the key.
func eachPlace(c *keyspace.Call, missing func(*resp.Writer), write func(*resp.Writer, point)) error {
	set, err := sortedsets.Read(c, c.Args[1])
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args[2:]))
	for _, member := range c.Args[2:] {
		if score, found := set.Score(member); found {
			write(c.Reply, pointOf(score))
		} else {
			missing(c.Reply)
		}
	}
	return nil
}

func geodist(c *keyspace.Call) (err error) {
	unit := 1.0
	switch {
	case len(c.Args) > 5:
		return command.ErrSyntax
	case len(c.Args) == 5:
		if unit, err = parseUnit(c.Args[4]); err != nil {
			return err
		}
	}
	set, err := sortedsets.Read(c, c.Args[1])
	if err != nil {
		return err
	}
	from, hasFrom := set.Score(c.Args[2])
	to, hasTo := set.Score(c.Args[3])
	if hasFrom && hasTo {
		writeDistance(c.Reply, distance(pointOf(from), pointOf(to))/unit)
	} else {
		c.Reply.Null()
	}
	return nil
}

// parsePoint reads "longitude latitude".
func parsePoint(args [][]byte) (p point, err error) {
	if p.lon, err = command.Float(args[0]); err != nil {
		return p, err
	}
	if p.lat, err = command.Float(args[1]); err != nil {
		return p, err
	}
	if math.Abs(p.lon) > maxLon || math.Abs(p.lat) > maxLat {
		text := command.Errorf("ERR invalid longitude,latitude pair %f,%f", p.lon, p.lat).Error()
		return p, command.Error(strings.NewReplacer("+Inf", "inf", "-Inf", "-inf").Replace(text))
	}
	return p, nil
}

// parseUnit returns the unit's length in metres.
func parseUnit(arg []byte) (float64, error) {
	switch {
	case command.Is(arg, "M"):
		return 1, nil
	case command.Is(arg, "KM"):
		return 1000, nil
	case command.Is(arg, "FT"):
		return 0.3048, nil
	case command.Is(arg, "MI"):
		return 1609.34, nil
	}
	return 0, command.Error("ERR unsupported unit provided. please use M, KM, FT, MI")
}

func writePoint(w *resp.Writer, p point) {
	w.Array(2)
	w.Double(p.lon)
	w.Double(p.lat)
}

// writeDistance writes a string with four decimals, in both protocols.
func writeDistance(w *resp.Writer, d float64) {
	const scale = 10_000
	var scratch [32]byte
	scaled := int64(math.RoundToEven(d * scale))
	text := strconv.AppendInt(scratch[:0], scaled/scale, 10)
	point := len(text)
	text = strconv.AppendInt(text, scale+scaled%scale, 10) // the leading 1 keeps the zeros after it
	text[point] = '.'
	w.Bulk(text)
}
