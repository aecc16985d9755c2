package server

import (
	"slices"
	"strings"

	"example.org/broker/internal/command"
	"example.org/broker/internal/resp"
)

func (c *client) commandDocs() error {
	writeDocs(&c.out, slices.DeleteFunc(c.namedCommands(), func(e *entry) bool { return e == nil }))
	return nil
}

func writeDocs(w *resp.Writer, entries []*entry) {
	w.Map(len(entries))
	for _, e := range entries {
		w.String(e.Name)
		f := beginFields(w)
		f.add("summary").String(e.Summary)
		f.add("group").String(e.Group)
		if e.Subcommands != nil {
			writeDocs(f.add("subcommands"), e.Subcommands)
		} else if arguments := e.Arguments(); arguments != nil {
			(&argumentWriter{specs: len(e.Keys)}).write(f.add("arguments"), arguments)
		}
		f.end()
	}
}

// argumentWriter pairs the arguments that name keys with the command's key specifications, in order.
type argumentWriter struct{ specs, keys int }

func (aw *argumentWriter) write(w *resp.Writer, arguments []command.Argument) {
	w.Array(len(arguments))
	for _, a := range arguments {
		f := beginFields(w)
		f.add("name").String(a.Name)
		if a.Kind == command.Value && aw.specs > 0 && namesKey(a.Name) {
			f.add("type").String("key")
			f.add("key_spec_index").Int(min(aw.keys, aw.specs-1))
			aw.keys++
		} else {
			f.add("type").String(string(a.Kind))
		}
		if a.Parts == nil {
			f.add("display_text").String(a.Name)
		}
		if a.Token != "" {
			f.add("token").String(a.Token)
		}
		if flags := flagsOf([]flag{{"optional", a.Optional}, {"multiple", a.Multiple}, {"multiple_token", a.MultipleToken}}); flags != nil {
			writeNames(f.add("flags"), "", flags)
		}
		if a.Parts != nil {
			aw.write(f.add("arguments"), a.Parts)
		}
		f.end()
	}
}

func namesKey(name string) bool {
	return strings.HasSuffix(strings.TrimRight(name, "12"), "key") || name == "source" || name == "destination"
}
