package server

import (
	"errors"
	"slices"

	"example.org/broker/internal/acl"
	"example.org/broker/internal/config"
	"example.org/broker/internal/textfile"
)

// UsersError is a fault in how the settings or the ACL file declare users.
type UsersError struct{ error }

// openGuard reads the users and the certificates.
func (s *Server) openGuard() error {
	if s.config.ACLFile != "" && len(s.config.Users) > 0 {
		return UsersError{errors.New(s.config.Users[0].Where + ": users can be declared here or in aclfile, but not in both")}
	}
	s.users = acl.NewUsers(acl.NewCatalog(s.commands))
	s.applyChannelDefault()
	if err := s.loadUsers(); err != nil {
		return UsersError{err}
	}
	if password := s.config.RequirePass; password != "" && s.users.Authenticate(defaultUser, []byte(password)) == nil {
		s.log.Warn().Msg("requirepass admits nobody, since the default user is declared as off or with other passwords")
	}
	return s.loadTLS(&s.config)
}

// loadUsers replaces the users by those of the ACL file, or else of the settings.
func (s *Server) loadUsers() error {
	declarations, err := s.declaredUsers()
	if err == nil {
		err = s.users.Replace(declarations)
	}
	// A file that leaves the default user open, or does not mention it, must not undo requirepass.
	if err == nil && !s.users.Default().NeedsPassword() {
		s.users.SetDefaultPassword(s.config.RequirePass)
	}
	return err
}

func (s *Server) declaredUsers() (declarations []acl.Declaration, _ error) {
	if s.config.ACLFile == "" {
		for _, d := range s.config.Users {
			declarations = append(declarations, acl.Declaration{Where: d.Where, Words: d.Args})
		}
		return declarations, nil
	}
	path := s.config.Path(s.config.ACLFile)
	lines, err := textfile.ReadLines(path)
	if err != nil {
		return nil, err
	}
	return acl.ParseFile(path, lines)
}

// usersForConfig returns the users that the configuration file must declare. The default one is left out
// while requirepass says all about it, so that editing requirepass keeps working.
func (s *Server) usersForConfig() (users [][]string) {
	if s.config.ACLFile != "" {
		return nil
	}
	implied := acl.NewUsers(s.users.Catalog)
	implied.SetDefaultPassword(s.config.RequirePass)
	for _, name := range s.users.Names() {
		if user := s.users.Get(name).Describe(); !slices.Equal(user, implied.Default().Describe()) {
			users = append(users, user)
		}
	}
	return users
}

func (s *Server) applyChannelDefault() {
	s.users.AllChannels = s.config.ACLPubSubDefault == "allchannels"
}

// applyAccessSettings follows CONFIG SET.
func (s *Server) applyAccessSettings(before *config.Config) {
	s.applyChannelDefault()
	// Setting it to what it is must not take away passwords that came from ACL rules.
	setsPassword := s.config.RequirePass != before.RequirePass
	if setsPassword {
		s.users.SetDefaultPassword(s.config.RequirePass)
	}
	if setsPassword || s.config.MaxBulk != before.MaxBulk {
		s.reviewClients()
	}
}
