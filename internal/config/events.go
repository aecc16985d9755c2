package config

import "strings"

// Events is a set of keyspace notification classes, as in notify-keyspace-events.
type Events uint32

// One for each letter of eventLetters.
const (
	EventGeneric Events = 1 << iota
	EventString
	EventList
	EventSet
	EventHash
	EventSortedSet
	EventExpired
	EventEvicted
	EventStream
	EventModule
	EventArray
	EventNew
	EventOverwritten
	EventTypeChanged
	EventsByKey
	EventsByName
	EventMiss
	EventSubkeysByKey
	EventSubkeysByName
	EventSubkeysByItem
	EventSubkeysByKeyAndName

	// eventsAll is what the letter A stands for.
	eventsAll = EventNew - 1
)

const eventLetters = "g$lshzxetdanocKEmSTIV"

// Set reads one letter for each class.
func (e *Events) Set(letters string) error {
	var events Events
	for _, letter := range letters {
		switch i := strings.IndexRune(eventLetters, letter); {
		case letter == 'A':
			events |= eventsAll
		case i >= 0:
			events |= 1 << i
		default:
			return invalid("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.")
		}
	}
	*e = events
	return nil
}

func (e *Events) String() string {
	events, letters := *e, ""
	if events&eventsAll == eventsAll {
		events, letters = events&^eventsAll, "A"
	}
	for i, letter := range eventLetters {
		if events&(1<<i) != 0 {
			letters += string(letter)
		}
	}
	return letters
}
