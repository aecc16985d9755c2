package backup

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"example.org/broker/internal/resp"
	"example.org/broker/internal/textfile"
)

// PasswordVariable is the environment variable that may hold the password. It is the one that redis-cli reads.
const PasswordVariable = "REDISCLI_AUTH"

// patience is how long a broker may be silent. A working one says something each second.
const patience = time.Minute

// Remote says how to reach a running broker.
type Remote struct {
	host, socket                 string
	port                         uint16
	user, password, passwordFile string
	secure                       bool
	caFile, certFile, keyFile    string
	serverName                   string
}

// Flags returns the flags that fill it in.
func (r *Remote) Flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringVar(&r.host, "host", "127.0.0.1", "the broker's `address`")
	flags.Uint16Var(&r.port, "port", 6379, "its `port`")
	flags.StringVar(&r.socket, "socket", "", "its Unix socket, by `path`, instead")
	flags.StringVar(&r.user, "user", "", "the `name` to log in with, if not the default user's")
	flags.StringVar(&r.passwordFile, "password-file", "", "a `file` with the password on its first line; or set "+PasswordVariable)
	flags.StringVar(&r.password, "password", "", "the `password`, where other users of this machine can see it")
	flags.BoolVar(&r.secure, "tls", false, "connect with TLS; the next four imply it")
	flags.StringVar(&r.caFile, "cacert", "", "a `file` with the authorities to trust, instead of the system's")
	flags.StringVar(&r.certFile, "cert", "", "a `file` with the certificate to show")
	flags.StringVar(&r.keyFile, "key", "", "a `file` with its private key")
	flags.StringVar(&r.serverName, "sni", "", "the `name` in the broker's certificate, if not --host")
	return flags
}

// Run has the broker run the job that a request names.
func (r *Remote) Run(ctx context.Context, request []string, out Sink) error {
	login, err := r.login()
	if err != nil {
		return err
	}
	conn, err := r.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()

	in := bufio.NewReaderSize(patient{conn}, 2*maxPiece)
	ask := func(words []string) error {
		if _, err := conn.Write(resp.AppendRequest(nil, words...)); err != nil {
			return err
		}
		if _, err := in.Peek(1); err != nil && !r.usesTLS() {
			return fmt.Errorf("the broker gives no answer: %w (if it expects TLS, give --tls)", err)
		} else if err != nil {
			return brokenOff(err)
		}
		return receive(in, out)
	}
	if login != nil {
		err = ask(login)
	}
	if err == nil {
		err = ask(request)
	}
	return cmp.Or(context.Cause(ctx), r.explain(err))
}

func (r *Remote) usesTLS() bool {
	return r.secure || cmp.Or(r.caFile, r.certFile, r.keyFile, r.serverName) != ""
}

func (r *Remote) explain(err error) error {
	switch answer, _ := errors.AsType[answerError](err); {
	case strings.HasPrefix(string(answer), "NOAUTH"):
		return errors.New("the broker wants a password: give --password-file, or set " + PasswordVariable)
	case strings.HasPrefix(string(answer), "ERR unknown command"): // which repeats the arguments
		return errors.New("the server has no SNAPSHOT command: it is an older broker, or Redis, whose data redis-cli --rdb saves")
	}
	return err
}

// login returns the command that logs in, or nil.
func (r *Remote) login() ([]string, error) {
	password := cmp.Or(r.password, os.Getenv(PasswordVariable))
	if r.passwordFile != "" {
		lines, err := textfile.ReadLines(r.passwordFile)
		if err != nil {
			return nil, err
		}
		if password = lines[0]; password == "" {
			return nil, fmt.Errorf("the first line of %s is empty, and must be the password", r.passwordFile)
		}
	}
	switch {
	case r.user != "":
		return []string{"AUTH", r.user, password}, nil
	case password != "":
		return []string{"AUTH", password}, nil
	}
	return nil, nil
}

func (r *Remote) dial(ctx context.Context) (net.Conn, error) {
	network, address := "tcp", net.JoinHostPort(r.host, strconv.Itoa(int(r.port)))
	if r.socket != "" {
		network, address = "unix", r.socket
	}
	dialer := &net.Dialer{Timeout: patience}
	if !r.usesTLS() {
		conn, err := dialer.DialContext(ctx, network, address)
		if err != nil {
			return nil, fmt.Errorf("%w (for a broker that is stopped, give --dir)", err)
		}
		return conn, nil
	}
	config, err := r.tlsConfig()
	if err != nil {
		return nil, err
	}
	return (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, network, address)
}

func (r *Remote) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{ServerName: cmp.Or(r.serverName, r.host)}
	if r.caFile != "" {
		authorities, err := os.ReadFile(r.caFile)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s has no certificate in PEM", r.caFile)
		}
	}
	if r.certFile != "" || r.keyFile != "" {
		own, err := tls.LoadX509KeyPair(r.certFile, cmp.Or(r.keyFile, r.certFile))
		if err != nil {
			return nil, fmt.Errorf("--cert and --key: %w", err)
		}
		config.Certificates = []tls.Certificate{own}
	}
	return config, nil
}

type patient struct{ net.Conn }

func (p patient) Read(b []byte) (int, error) {
	if err := p.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return 0, err
	}
	return p.Conn.Read(b)
}
