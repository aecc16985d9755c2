package config

import (
	"iter"
	"slices"
	"strings"
)

// Value is a setting's field in one Config, as text.
type Value interface {
	String() string
	Set(string) error
}

// Setting declares one setting.
type Setting struct {
	Name string
	// Alias is an older name.
	Alias   string
	Default string
	// Help is a sentence. A `quoted` word in it names the value in --help.
	Help string
	// Fixed settings keep the value that they had at the start: CONFIG SET accepts no other.
	Fixed bool
	// List settings take several words.
	List bool
	// Secret values stay out of MONITOR and the slow log.
	Secret bool
	// Hidden settings match no pattern of CONFIG GET but their own name.
	Hidden bool
	// In returns the setting's field in a Config.
	In func(*Config) Value
}

// Topic is some settings that belong together.
type Topic struct {
	Title    string
	Settings []Setting
}

// Topics has every setting that has an effect, the most used first.
var Topics = []Topic{
	{"Main settings", mainSettings},
	{"Process", processSettings},
	{"Access", accessSettings},
	{"TLS", tlsSettings},
	{"Dashboard and monitoring", httpSettings},
	{"Replicated group", groupSettings},
	{"Following a master", followingSettings},
	{"Serving replicas", replicaSettings},
	{"Clients", clientSettings},
	{"Memory and disk", memorySettings},
	{"Keys", keySettings},
	{"Scripts", scriptSettings},
	{"Diagnostics", diagnosticSettings},
	{"Encodings", encodingSettings},
}

// Settings lists the settings of all Topics.
var Settings = func() (all []Setting) {
	for _, topic := range Topics {
		all = append(all, topic.Settings...)
	}
	return all
}()

// known has every setting that may be named, whether or not it has an effect.
var known = slices.Concat(Settings, inertSettings(), unsupportedSettings())

// Names yields each name and alias that CONFIG knows, with its setting.
func Names() iter.Seq2[string, *Setting] {
	return func(yield func(string, *Setting) bool) {
		for i := range known {
			if s := &known[i]; !yield(s.Name, s) || s.Alias != "" && !yield(s.Alias, s) {
				return
			}
		}
	}
}

// Find returns the setting with this name or alias in any letter case, or nil.
func Find(name string) *Setting {
	for candidate, s := range Names() {
		if strings.EqualFold(candidate, name) {
			return s
		}
	}
	return nil
}
