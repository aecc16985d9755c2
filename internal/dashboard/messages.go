package dashboard

import (
	"cmp"
	"strconv"

	"example.org/broker/internal/inproc"
)

const (
	messagesPerPage = 20
	previewSize     = 4 << 10
	previewFields   = 32
	fieldOverhead   = 16

	// pageBudget ends a page early once its messages have this many bytes. The server copies each one
	// whole, so they are asked for one by one, and other clients get their turns in between.
	pageBudget = 16 << 20
)

const errGone inproc.Error = "GONE The message is no longer there."

// payload is the beginning of a value.
type payload struct {
	Head []byte `json:"head"`
	Size int    `json:"size"`
}

type field struct {
	Name  name    `json:"name"`
	Value payload `json:"value"`
}

// message is a stream's entry, or a list's element as one field, with its index for an ID. A job that is
// not ready has the ID that QPENDING gives it.
type message struct {
	ID         string  `json:"id"`
	Fields     []field `json:"fields"`
	MoreFields int     `json:"moreFields"`
	Due        int64   `json:"due"`
	Deliveries int64   `json:"deliveries"`
}

type messagePage struct {
	Messages []message `json:"messages"`
	// Next is where the next page starts, if there is one.
	Next string `json:"next"`

	bytes int
}

// add takes a message's names and values in turn.
func (p *messagePage) add(m message, words []inproc.Reply) {
	m.MoreFields = max(len(words)/2-previewFields, 0)
	for i := 0; i < len(words); i += 2 {
		label, value := words[i], words[i+1]
		if len(m.Fields) < previewFields {
			m.Fields = append(m.Fields, field{name(label.Text), payload{[]byte(value.Text), value.Size}})
		}
		p.bytes += label.Size + value.Size + fieldOverhead
	}
	p.Messages = append(p.Messages, m)
}

// source is where messages are.
type source struct {
	Key    name
	Stream bool
	// State is one of QPENDING's, or empty for a list's elements and a stream's entries.
	State string
	// From is an index, an ID or a cursor. It is empty for the first page.
	From string
}

type messagesRequest struct {
	source
	// Backwards goes from a list's right end, or from a stream's newest entry.
	Backwards bool
	// Single asks for one message only.
	Single bool
}

func (r messagesRequest) count() int {
	if r.Single {
		return 1
	}
	return messagesPerPage
}

func messages(v visit, r messagesRequest) (any, error) {
	v.Clip = previewSize
	page := &messagePage{Messages: []message{}}
	switch {
	case r.State != "":
		return page, page.readJobs(v, r.source)
	case r.Stream:
		return page, page.readStream(v, r)
	}
	return page, page.readList(v, r)
}

// pending runs QPENDING, which bounds the bytes of a page by itself.
func (s source) pending(v visit) (inproc.Reply, error) {
	return v.Do("QPENDING", string(s.Key), s.State, "CURSOR", cmp.Or(s.From, "0"), "COUNT", strconv.Itoa(messagesPerPage))
}

func fieldsOf(job inproc.Reply) []inproc.Reply {
	if fields := job.Field("fields"); fields.Kind == inproc.Array {
		return fields.Elems
	}
	return []inproc.Reply{{}, job.Field("element")}
}

func (p *messagePage) readJobs(v visit, s source) error {
	reply, err := s.pending(v)
	for _, job := range reply.At(1).Elems {
		p.add(message{ID: job.Field("id").Text, Due: job.Field("due").Int(), Deliveries: job.Field("deliveries").Int()}, fieldsOf(job))
	}
	if cursor := reply.At(0).Text; cursor != "0" {
		p.Next = cursor
	}
	return err
}

// readList sends one pipeline, so that a page of small messages shows one moment.
func (p *messagePage) readList(v visit, r messagesRequest) error {
	first, step := 0, 1
	if r.Backwards {
		first, step = -1, -1
	}
	first, err := strconv.Atoi(cmp.Or(r.From, strconv.Itoa(first)))
	if err != nil {
		return inproc.Error("ERR A position in a list must be a whole number")
	}
	commands := [][]string{{"LLEN", string(r.Key)}}
	for i := range r.count() {
		commands = append(commands, []string{"LINDEX", string(r.Key), strconv.Itoa(first + i*step)})
	}
	if err := v.Send(commands...); err != nil {
		return err
	}
	length, err := receive(v)
	index := first
	for ; err == nil && len(p.Messages) < r.count() && p.bytes < pageBudget && (index < 0) == (first < 0); index += step {
		var element inproc.Reply
		if element, err = receive(v); element.Kind != inproc.String {
			return err
		}
		p.add(message{ID: strconv.Itoa(index)}, []inproc.Reply{{}, element})
	}
	if (index < 0) == (first < 0) && -length.Int() <= int64(index) && int64(index) < length.Int() {
		p.Next = strconv.Itoa(index)
	}
	return err
}

func receive(v visit) (inproc.Reply, error) {
	reply, err := v.Receive()
	return reply, cmp.Or(err, reply.Err())
}

func (p *messagePage) readStream(v visit, r messagesRequest) error {
	command, start, end, last := "XRANGE", "-", "+", "18446744073709551615-18446744073709551615"
	if r.Backwards {
		command, start, end, last = "XREVRANGE", "+", "-", ""
	}
	for from := cmp.Or(r.From, start); ; {
		if p.bytes >= pageBudget || r.Single && len(p.Messages) > 0 {
			p.Next = from // without reading another large entry to see whether there is one
			return nil
		}
		reply, err := v.Do(command, string(r.Key), from, end, "COUNT", "1")
		if len(reply.Elems) == 0 {
			return err
		}
		id, words := reply.At(0).At(0).Text, reply.At(0).At(1).Elems
		if len(p.Messages) == r.count() {
			p.Next = id
			return nil
		}
		p.add(message{ID: id}, words)
		if from = "(" + id; id == last {
			return nil
		}
	}
}

type payloadRequest struct {
	source
	ID string
	// Position is the message's on its page. It finds a job that has no ID.
	Position, Field uint16
	// Limit, if positive, is how many bytes are wanted.
	Limit int
}

// wholePayload returns more of a value than its preview has.
func wholePayload(v visit, r payloadRequest) (any, error) {
	if r.Limit > 0 {
		v.Clip = max(r.Limit, previewSize)
	}
	fields, err := r.find(v)
	if i := 2*int(r.Field) + 1; err == nil && i < len(fields) && fields[i].Kind == inproc.String {
		return raw(fields[i].Text), nil
	}
	return nil, cmp.Or(err, error(errGone))
}

func (r payloadRequest) find(v visit) (fields []inproc.Reply, _ error) {
	switch {
	case r.State != "":
		reply, err := r.pending(v)
		for i, job := range reply.At(1).Elems {
			if job.Field("id").Text == r.ID && (r.ID != "" || i == int(r.Position)) {
				fields = fieldsOf(job)
			}
		}
		return fields, err
	case r.Stream:
		reply, err := v.Do("XRANGE", string(r.Key), r.ID, r.ID, "COUNT", "1")
		return reply.At(0).At(1).Elems, err
	}
	element, err := v.Do("LINDEX", string(r.Key), r.ID)
	return []inproc.Reply{{}, element}, err
}
