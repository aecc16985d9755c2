package acl

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// DefaultUser is the user of a new connection.
const DefaultUser = "default"

// ErrBadName is a name that no user can have.
const ErrBadName RuleError = "Usernames can't contain spaces or null characters"

// Users is all users. A *User stays the same through every change until its name is deleted.
type Users struct {
	Catalog *Catalog
	// AllChannels says whether new users and selectors begin with the right to every channel.
	AllChannels bool

	byName map[string]*User
}

// NewUsers returns only the default user, who needs no password and may do everything.
func NewUsers(catalog *Catalog) *Users {
	users := &Users{Catalog: catalog, byName: map[string]*User{}}
	if err := users.Set(DefaultUser, "on", "nopass", "~*", "&*", "+@all"); err != nil {
		panic(err)
	}
	return users
}

func (us *Users) newUser(name string) User {
	return User{Name: name, Selectors: []Selector{us.newSelector()}}
}

func (us *Users) newSelector() Selector {
	s := Selector{allChannels: us.AllChannels}
	s.resetCommands(false, us.Catalog)
	return s
}

// Get returns the user with this name, or nil.
func (us *Users) Get(name string) *User { return us.byName[name] }

// Default returns the default user.
func (us *Users) Default() *User { return us.byName[DefaultUser] }

// Names lists the users in order.
func (us *Users) Names() []string { return slices.Sorted(maps.Keys(us.byName)) }

// Authenticate returns the user if the password is one of its own, or else nil. It takes the digest whether
// or not there is such a user, so that the time tells no names.
func (us *Users) Authenticate(name string, password []byte) *User {
	return us.AuthenticateDigest(name, sha256.Sum256(password))
}

// AuthenticateDigest is Authenticate for a caller that keeps only the password's SHA-256 digest.
func (us *Users) AuthenticateDigest(name string, password [sha256.Size]byte) *User {
	if u := us.byName[name]; u != nil && u.accepts(password) {
		return u
	}
	return nil
}

// Set applies all of the rules to a user, who is made if need be, or none. The error is ErrBadName or
// a *BadRule.
func (us *Users) Set(name string, rules ...string) error {
	if name == "" || !isWord(name) {
		return ErrBadName
	}
	changed := us.newUser(name)
	if u := us.byName[name]; u != nil {
		changed = u.clone()
	}
	if err := changed.applyAll(rules, us); err != nil {
		return err
	}
	us.put(&changed)
	return nil
}

func (us *Users) put(u *User) {
	if existing := us.byName[u.Name]; existing != nil {
		*existing = *u
	} else {
		us.byName[u.Name] = u
	}
}

// SetDefaultPassword gives the default user this one password or, if it is empty, the need for none.
func (us *Users) SetDefaultPassword(password string) {
	u := us.Default()
	if u.noPassword, u.passwords = password == "", nil; password != "" {
		u.passwords = []digest{sha256.Sum256([]byte(password))}
	}
}

// Delete removes a user, who must not be the default one, and reports whether there was one.
func (us *Users) Delete(name string) bool {
	_, existed := us.byName[name]
	delete(us.byName, name)
	return existed
}

// Declaration is a user as a file has it.
type Declaration struct {
	Where string   // for messages
	Words []string // the name, and then the rules
}

// ParseFile reads the lines of an ACL file.
func ParseFile(path string, lines []string) (declarations []Declaration, _ error) {
	for i, line := range lines {
		words, where := Words(line), fmt.Sprintf("%s:%d", path, i+1)
		switch {
		case len(words) == 0 || words[0][0] == '#':
		case len(words) < 2 || !strings.EqualFold(words[0], "user"):
			return nil, fmt.Errorf("%s: should start with user keyword followed by the username%s", where, invisibleIn(line))
		default:
			declarations = append(declarations, Declaration{where, words[1:]})
		}
	}
	return declarations, nil
}

// invisibleIn points out a character that an editor does not show, such as a pasted no-break space.
func invisibleIn(line string) string {
	for _, r := range line {
		if !unicode.IsPrint(r) && r != '\t' {
			return fmt.Sprintf("; the line has the invisible character %U", r)
		}
	}
	return ""
}

// Lines describes the users as an ACL file does.
func (us *Users) Lines() (lines []string) {
	for _, name := range us.Names() {
		lines = append(lines, "user "+strings.Join(us.byName[name].Describe(), " "))
	}
	return lines
}

// Replace makes these the only users, or changes nothing. If the default user is not among them, it
// becomes as NewUsers makes it.
func (us *Users) Replace(declarations []Declaration) error {
	fresh, declared := NewUsers(us.Catalog), map[string]bool{}
	fresh.AllChannels = us.AllChannels
	for _, d := range declarations {
		name := d.Words[0]
		if declared[name] {
			return fmt.Errorf("%s: Duplicate user '%s' found", d.Where, name)
		}
		declared[name] = true
		fresh.Delete(name)
		if err := fresh.Set(name, d.Words[1:]...); err != nil {
			return fmt.Errorf("%s: %w%s", d.Where, err, invisibleIn(strings.Join(d.Words, " ")))
		}
	}
	maps.DeleteFunc(us.byName, func(name string, _ *User) bool { return fresh.Get(name) == nil })
	for _, u := range fresh.byName {
		us.put(u)
	}
	return nil
}
