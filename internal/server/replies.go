package server

import "example.org/broker/internal/resp"

// flag is a name that a reply lists if it applies.
type flag struct {
	name string
	set  bool
}

func flagsOf(all []flag) (names []string) {
	for _, f := range all {
		if f.set {
			names = append(names, f.name)
		}
	}
	return names
}

// fields writes a map whose entries are not all there every time.
type fields struct {
	w     *resp.Writer
	start resp.Mark
	count int
}

func beginFields(w *resp.Writer) fields { return fields{w: w, start: w.Mark()} }

// add writes a name, and returns the writer for its value.
func (f *fields) add(name string) *resp.Writer {
	f.count++
	f.w.String(name)
	return f.w
}

func (f *fields) end() { f.w.EndMap(f.start, f.count) }

// writeNames writes a set of simple strings.
func writeNames(w *resp.Writer, prefix string, names []string) {
	w.Set(len(names))
	for _, name := range names {
		w.Status(prefix + name)
	}
}

// writeSet writes a set of bulk strings.
func writeSet(w *resp.Writer, members []string) {
	w.Set(len(members))
	for _, member := range members {
		w.String(member)
	}
}

// okUnless answers OK, or returns the error if there is one.
func (c *client) okUnless(err error) error {
	if err == nil {
		c.out.OK()
	}
	return err
}
