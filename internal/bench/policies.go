package bench

import "fmt"

// setPolicies gives a server that has policies the workload's number of them, and returns what removes
// them. One covers the trial's names, with limits that it never reaches. The others have the forms that
// people use, and match nothing.
func (t *trial) setPolicies() (remove func() error, err error) {
	remove = func() error { return nil }
	if t.policies == 0 {
		return remove, nil
	}
	if known, err := t.server.knows("POLICY", "GET", t.name("")); !known {
		return remove, err
	}
	forms := [...]string{namespace + ":%06d.%s.*", namespace + ":%06d.%s", namespace + ":*.%06d.%s"}
	forEach := func(subcommand string, options ...string) error {
		c, err := t.server.dial()
		if err != nil {
			return err
		}
		defer c.Close()
		for n := range t.policies {
			pattern := t.name("*")
			if n > 0 {
				pattern = fmt.Sprintf(forms[n%len(forms)], n, t.id)
			}
			if err := c.do(append([]string{"POLICY", subcommand, pattern}, options...)...); err != nil {
				return err
			}
		}
		return nil
	}
	if t.server.process == nil {
		remove = func() error { return forEach("DEL") }
	}
	return remove, forEach("SET", "MAX-LEN", "1000000000000", "MAX-DELIVERIES", "10", "BACKOFF", "1000")
}
