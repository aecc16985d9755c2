package bench

import (
	"context"
	"fmt"
	"strings"
)

const (
	// once starts a command that is run for each key, and not for each element.
	once = "once "

	// mostRepeats is the most elements in one command.
	mostRepeats = 100
)

// populate runs each of the commands in turn for every element of every key, with about so many elements in flight.
func (t *trial) populate(ctx context.Context, inFlight int, commands ...string) error {
	for _, text := range commands {
		elements := t.elements
		text, perKey := strings.CutPrefix(text, once)
		if perKey {
			elements = 1
		}
		command := newTemplate(strings.Fields(text))

		// The spots fall into spans, which a command cannot cross, and those into batches of one command each.
		all := t.keys * elements
		span, batch := all, 1
		if command.namesKey() {
			span = elements
		}
		if command.repeated != nil {
			batch = min(mostRepeats, inFlight, span)
		}
		var spots []spot
		done := 0
		next := func(out []byte, more bool) ([]byte, int) {
			if !more {
				return out, 0
			}
			spots = spots[:0]
			for end := min(done+batch, (done/span+1)*span); done < end; done++ {
				spots = append(spots, spot{done / elements, done % elements, t.serial()})
			}
			return command.append(out, &t.ledger.payloads, spots...), 1
		}
		t.schedule = schedule{count: uint64(all / span * ((span + batch - 1) / batch)), deadline: never}
		if _, err := t.runDrillers(ctx, 1, inFlight/batch, zeros, func(int) source { return next }); err != nil {
			return fmt.Errorf("%s: %w", text, err)
		}
	}
	return nil
}
