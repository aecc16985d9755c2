package sorting

import (
	"iter"

	"example.org/broker/internal/command"
	"example.org/broker/internal/config"
	"example.org/broker/keyspace"
)

func sort(c *keyspace.Call, canStore bool) error {
	o, err := parseOptions(c.Args[2:], canStore)
	if err != nil {
		return err
	}
	chosen := &elements{}
	if source, found := c.DB.Read(c.Args[1]); found {
		if kind := source.Kind; kind != keyspace.List && kind != keyspace.Set && kind != keyspace.SortedSet {
			return command.ErrWrongType
		}
		if chosen, err = choose(c, source, &o); err != nil {
			return err
		}
	}

	count, results := len(chosen.all)*len(o.gets), chosen.results(c, o.gets)
	if o.stores {
		if err := c.CheckLength(o.destination, count); err != nil {
			return err
		}
		store(c, o.destination, results, count)
		c.Reply.Int(count)
		return nil
	}
	c.Reply.Array(count)
	for value, found := range results {
		if found {
			c.Reply.Bulk(value)
		} else {
			c.Reply.Null()
		}
	}
	return nil
}

// results yields what each pattern names for each element, and whether there is such a thing.
func (es *elements) results(c *keyspace.Call, gets []pattern) iter.Seq2[[]byte, bool] {
	return func(yield func([]byte, bool) bool) {
		for _, e := range es.all {
			for i := range gets {
				if !yield(gets[i].lookUp(c, es.member(e))) {
					return
				}
			}
		}
	}
}

// store makes a list of the results, in which those that are missing are empty.
func store(c *keyspace.Call, key []byte, results iter.Seq2[[]byte, bool], count int) {
	if count == 0 {
		if _, found := c.DB.Peek(key); found {
			c.Remove(key)
		}
		return
	}
	list, _ := c.TypeOf(keyspace.List).Build(c.Chunks(), func(yield func(keyspace.Item) bool) {
		for value := range results {
			if !yield(keyspace.Item{Member: value}) {
				return
			}
		}
	})
	c.DB.Overwrite(key, list)
	c.Changed(key, config.EventList, "sortstore")
}
