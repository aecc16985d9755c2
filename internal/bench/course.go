package bench

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

const (
	// Unless its depth is given, a pipeline is as deep as these two allow.
	pipelineDepth, pipelineBytes = 64, 256 << 10

	// fillBytes is about the most in flight while the data is made.
	fillBytes = 1 << 20
)

// A course is what one server does in one turn: it gets a family's data, and runs some of its drills.
type course struct {
	family
	survey
}

// courses returns one for each family that has a chosen drill, and each shape of its data.
func (s *survey) courses() (courses []course, err error) {
	type entry struct {
		family string
		drill
	}
	var entries []entry
	for _, f := range families {
		for _, d := range f.drills {
			entries = append(entries, entry{f.name, d})
		}
	}
	entries, err = pick(entries, s.names, "family or command", func(e entry, name string) bool {
		is := func(text string) bool { return strings.EqualFold(text, name) }
		return is(e.family) || is(e.family+"/"+e.title) || is(e.title) ||
			slices.ContainsFunc(e.steps, func(words []string) bool { return is(words[0]) })
	})
	for _, f := range families {
		f.drills = nil
		for _, e := range entries {
			if e.family == f.name {
				f.drills = append(f.drills, e.drill)
			}
		}
		for _, shape := range s.shapes(f) {
			c := course{f, *s}
			if c.keys, c.elements = shape[0], shape[1]; len(f.drills) > 0 {
				courses = append(courses, c)
			}
		}
	}
	return courses, err
}

// shapes returns the numbers of keys and elements to try a family with.
func (s *survey) shapes(f family) [][2]int {
	const few, million = 8, 1_000_000
	shapes := [][2]int{{manyKeys, few}, {1, million}}
	switch {
	case s.keys > 0 || s.elements > 0:
		shapes = [][2]int{{cmp.Or(s.keys, 1), cmp.Or(s.elements, few)}}
	case f.fill == nil:
		shapes = shapes[:1]
	}
	for i, shape := range shapes {
		if f.flat {
			shapes[i] = [2]int{cmp.Or(s.keys, max(shape[0], shape[1])), 1}
		}
	}
	return shapes
}

// arguments returns the flags that repeat the course.
func (c course) arguments() string {
	text := "--keys " + counts(&c.keys, maxKeys).String()
	if !c.flat {
		text += " --elements " + counts(&c.elements, maxKeys).String()
	}
	c.flags.VisitAll(func(f *pflag.Flag) {
		if f.Changed && f.Name != "keys" && f.Name != "elements" {
			text += strings.TrimSuffix(" --"+f.Name+" "+f.Value.String(), " true")
		}
	})
	return text
}

func (c course) workload(duration time.Duration) workload {
	w := workload{title: c.name + " " + c.arguments(), unit: "commands", dimensions: c.dimensions, manner: c.manner, duration: duration}
	w.depth = cmp.Or(w.depth, min(max(pipelineBytes/w.size, 1), pipelineDepth))
	w.play = func(ctx context.Context, t *trial) error { return c.play(ctx, t, t.server.settle) }
	return w
}

// play calls settle before each drill, so that none is charged for the work that others left behind.
func (c course) play(ctx context.Context, t *trial, settle func() error) error {
	if err := t.populate(ctx, max(fillBytes/t.size, 1), c.fill...); err != nil {
		return err
	}
	if err := t.configure(); err != nil {
		return err
	}
	for _, d := range c.drills {
		if err := settle(); err != nil {
			return err
		}
		if err := t.runDrill(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

// configure makes the server ready for the trial's manner.
func (t *trial) configure() (err error) {
	if t.within == "script" {
		err = t.server.do("SCRIPT", "LOAD", relay)
	}
	if t.notify && err == nil {
		err = t.server.do("CONFIG", "SET", "notify-keyspace-events", "KEA")
	}
	if t.everysec && err == nil {
		err = t.server.do("CONFIG", "SET", "appendfsync", "everysec")
	}
	return err
}
