package command

import (
	"reflect"
	"slices"
	"strings"
)

// Argument is a part of a command's Syntax, in the terms of COMMAND DOCS.
type Argument struct {
	Name string
	Kind ArgumentKind
	// Token is a keyword that goes before the value.
	Token string
	// MultipleToken says that the Token is repeated with each value.
	Optional, Multiple, MultipleToken bool
	// Parts are a Block's arguments in order, or the choices of a OneOf.
	Parts []Argument
}

// ArgumentKind is an Argument's type, as COMMAND DOCS names it.
type ArgumentKind string

// The kinds. A PureToken has no value.
const (
	Value     ArgumentKind = "string"
	PureToken ArgumentKind = "pure-token"
	Block     ArgumentKind = "block"
	OneOf     ArgumentKind = "oneof"
)

// Arguments reads the Syntax, in which a word without small letters is a keyword:
//
//	[optional]   <one | of>   [optional | one | of]   repeated [repeated ...]
func (d *Def[C]) Arguments() []Argument {
	p := syntaxParser{strings.Fields(spaceOutBrackets.Replace(d.Syntax))}
	arguments, _ := p.sequence()
	return arguments
}

var spaceOutBrackets = strings.NewReplacer("[", " [ ", "]", " ] ", "<", " < ", ">", " > ", "|", " | ", "...", " ... ")

type syntaxParser struct{ words []string }

func (p *syntaxParser) take() (word string) {
	if len(p.words) > 0 {
		word, p.words = p.words[0], p.words[1:]
	}
	return word
}

// sequence reads up to the end of a choice, and reports whether that has an ellipsis.
func (p *syntaxParser) sequence() (items []Argument, repeats bool) {
	for len(p.words) > 0 && !slices.Contains([]string{"|", "]", ">"}, p.words[0]) {
		switch word := p.take(); {
		case word == "...":
			repeats = true
		case word == "[" || word == "<":
			items = p.group(items, word == "[")
		case word == strings.ToUpper(word):
			items = append(items, Argument{Name: strings.ToLower(word), Kind: PureToken, Token: word})
		default:
			items = append(items, Argument{Name: word, Kind: Value})
		}
	}
	return items, repeats
}

// group reads what follows an opening bracket, and adds it to the items before.
func (p *syntaxParser) group(before []Argument, optional bool) []Argument {
	items, repeats := p.sequence()
	group := join(items)
	if p.take() == "|" {
		choices := []Argument{group}
		for more := true; more; more = p.take() == "|" {
			items, repeats = p.sequence()
			choices = append(choices, join(items))
		}
		group = Argument{Name: group.Name + "-choice", Kind: OneOf, Parts: choices}
		items = []Argument{group}
	}
	if first := len(before) - len(items); repeats && first >= 0 && reflect.DeepEqual(before[first:], items) {
		before, optional = before[:first], false
	}
	group.Optional = group.Optional || optional
	if repeats {
		group.Multiple, group.MultipleToken = true, group.Token != "" && group.Kind != PureToken
	}
	return append(before, group)
}

// join makes one argument of a sequence.
func join(items []Argument) Argument {
	switch {
	case len(items) == 0:
		return Argument{Kind: Block}
	case len(items) == 1:
		return items[0]
	}
	if keyword := items[0]; keyword.Kind == PureToken && !keyword.Optional {
		if rest := join(items[1:]); rest.Token == "" && !rest.Optional {
			rest.Token = keyword.Token
			return rest
		}
	}
	return Argument{Name: items[0].Name + "-block", Kind: Block, Parts: items}
}
