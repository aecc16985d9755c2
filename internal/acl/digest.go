package acl

import "crypto/sha256"

// AuthenticateDigest is Authenticate for a caller that keeps only the password's SHA-256 digest.
func (us *Users) AuthenticateDigest(name string, password [sha256.Size]byte) *User {
	if u := us.byName[name]; u != nil && u.accepts(password) {
		return u
	}
	return nil
}
