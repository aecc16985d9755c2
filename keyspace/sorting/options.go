package sorting

import "example.org/broker/internal/command"

type options struct {
	descending, alpha bool
	by                *pattern
	unsorted          bool // BY had no star
	offset, count     int64
	gets              []pattern
	stores            bool
	destination       []byte
}

func parseOptions(words [][]byte, canStore bool) (o options, err error) {
	o.count = -1
	for len(words) > 0 {
		word, size := words[0], optionSize(words[0])
		switch {
		case size > len(words):
			return o, command.ErrSyntax
		case command.Is(word, "ASC"), command.Is(word, "DESC"):
			o.descending = command.Is(word, "DESC")
		case command.Is(word, "ALPHA"):
			o.alpha = true
		case command.Is(word, "LIMIT"):
			if o.offset, err = command.Int(words[1]); err == nil {
				o.count, err = command.Int(words[2])
			}
		case command.Is(word, "BY"):
			o.by = new(parsePattern(words[1]))
			o.unsorted = o.unsorted || !o.by.hasStar
		case command.Is(word, "GET"):
			o.gets = append(o.gets, parsePattern(words[1]))
		case command.Is(word, "STORE") && canStore:
			o.stores, o.destination = true, words[1]
		default:
			return o, command.ErrSyntax
		}
		if err != nil {
			return o, err
		}
		words = words[size:]
	}
	if o.gets == nil {
		o.gets = []pattern{{itself: true}}
	}
	return o, nil
}

// optionSize is the number of words in an option, with its name.
func optionSize(name []byte) int {
	switch {
	case command.Is(name, "LIMIT"):
		return 3
	case command.Is(name, "BY"), command.Is(name, "GET"), command.Is(name, "STORE"):
		return 2
	}
	return 1
}

// findDestination returns the key after the last STORE, if there is one.
func findDestination(words [][]byte) (key [][]byte) {
	for i := 2; i+1 < len(words); i += optionSize(words[i]) {
		if command.Is(words[i], "STORE") {
			key = words[i+1 : i+2]
		}
	}
	return key
}

// window applies LIMIT to a number of elements.
func (o *options) window(length int) (start, end int) {
	start = int(min(max(o.offset, 0), int64(length)))
	if o.count < 0 {
		return start, length
	}
	return start, start + int(min(o.count, int64(length-start)))
}
