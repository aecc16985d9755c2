// Package config declares each setting once, for the command line, the environment, the configuration
// file, CONFIG and the manual.
package config

import (
	"maps"
	"path/filepath"
)

// Databases is the number of databases that a store has.
const Databases = 16

// The values of AppendFsync.
const (
	FsyncEverySecond = "everysec"
	FsyncAlways      = "always"
	FsyncNever       = "no"
)

// Config holds the value of every setting. See Settings for what they mean.
type Config struct {
	Port        int64
	Bind        string
	Dir         string
	LogLevel    string
	AppendFsync string
	LogFile     string
	PidFile     string
	Databases   int64

	UnixSocket     string
	UnixSocketPerm int64
	TLS            TLS
	Following      Following
	Replicas       Replicas
	HTTP           HTTP
	Group          Group

	RequirePass      string
	ProtectedMode    bool
	ACLFile          string
	ACLLogMaxLen     int64
	ACLPubSubDefault string
	// Users are the "user" directives, in order.
	Users []Directive

	CacheSize      int64
	CopyMemory     MemoryShare
	CheckpointSize int64

	IOThreads        int64
	MaxClients       int64
	QueryBufferLimit int64
	OutputLimits     OutputLimits
	ClientMemory     MemoryShare
	TCPKeepAlive     int64

	BusyThreshold int64 // milliseconds
	ScriptMemory  MemoryShare

	Events Events

	StreamNodeMaxEntries int64
	StreamNodeMaxBytes   int64
	StreamIDMPDuration   int64
	StreamIDMPMaxSize    int64

	MaxMemory                int64
	MaxMemoryPolicy          string
	MaxMemorySamples         int64
	LFULogFactor             int64
	LFUDecayTime             int64
	Timeout                  int64
	MaxBulk                  int64
	SlowlogThreshold         int64
	SlowlogMaxLen            int64
	LatencyThreshold         int64
	LatencyTracking          bool
	LatencyPercentiles       Percentiles
	TrackingMaxKeys          int64
	DebugCommand             string
	HLLSparseMaxBytes        int64
	ListListpackSize         int64
	HashListpackEntries      int64
	HashListpackValue        int64
	SetIntsetEntries         int64
	SetListpackEntries       int64
	SetListpackValue         int64
	SortedSetListpackEntries int64
	SortedSetListpackValue   int64

	// File is the absolute path of the configuration file, if there is one.
	File string

	base  string            // of relative paths
	inert map[string]string // the values that were given to settings without effect
}

// TLS holds the settings that begin with tls-.
type TLS struct {
	Port              int64
	CertFile, KeyFile string
	CAFile, CADir     string
	AuthClients       string
	UserField         string
	Versions          TLSVersions
	SessionCaching    bool
}

// Default returns a Config with every setting at its default.
func Default() Config {
	var c Config
	for _, s := range Settings {
		if err := s.In(&c).Set(s.Default); err != nil {
			panic("config: default of " + s.Name + ": " + err.Error())
		}
	}
	return c
}

// Clone returns a copy whose settings can be changed without changing c's.
func (c *Config) Clone() Config {
	clone := *c
	clone.inert = maps.Clone(c.inert)
	return clone
}

// Path locates a file that a setting names. As in Redis, a relative name is in dir if that was given,
// and otherwise in the working directory.
func (c *Config) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.base, name)
}
