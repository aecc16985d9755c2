package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"example.org/broker/internal/config"
	"example.org/broker/internal/engine"
	"example.org/broker/internal/rdb"
)

// fullSync loads the master's file beside the live data, and has the host adopt it once all has proved sound.
// The file comes after "$" and its size, or between two copies of a mark, the first after "$EOF:".
func (s *session) fullSync(ctx context.Context, at engine.Position) error {
	defer context.AfterFunc(ctx, s.spool.discard)()
	s.log.Info().Msg("the master sends all of its data")
	header, err := s.line()
	if err != nil {
		return err
	}
	start := s.consumed()
	mark, marked := strings.CutPrefix(header, "$EOF:")
	size, err := strconv.ParseUint(strings.TrimPrefix(header, "$"), 10, 62)
	switch {
	case marked && len(mark) == idSize:
	case header[0] == '$' && err == nil:
		s.syncSize.Store(int64(size))
	default:
		return fmt.Errorf("full sync: %w", unexpected(header))
	}
	s.syncStart.Store(start)

	var scripts []Command
	s.load.Dir, s.load.Config, s.load.Log = s.dir, s.terms.Config, s.log
	s.load.Finish = func(info rdb.FileInfo) (engine.Upstream, error) {
		upstream := s.terms.Upstream
		if upstream.Position = at; info.StreamDB > 0 {
			upstream.DB = info.StreamDB
		}
		for _, script := range info.Scripts {
			scripts = append(scripts, Command{Args: [][]byte{[]byte("SCRIPT"), []byte("LOAD"), script}, Last: true, End: at.Offset})
		}
		if len(info.Modules) > 0 {
			s.log.Warn().Strs("modules", info.Modules).Msg("left out these modules' own state, such as indexes")
		}
		switch {
		case upstream.DB >= config.Databases:
			return upstream, Refusal(fmt.Sprintf("the master has selected database %d", upstream.DB))
		case marked:
			return upstream, s.expect(mark)
		case s.consumed()-start != int64(size):
			return upstream, errors.New("the file has not the size that the master announced")
		}
		return upstream, nil
	}
	if err := s.load.Run(s.in); err != nil {
		return fmt.Errorf("full sync: %w", err)
	}
	s.log.Info().Int64("keys", s.load.Keys.Load()).Int64("bytes", s.consumed()-start).Msg("loaded the master's data")
	if err := s.host.Adopt(ctx, s.dir); err != nil || len(scripts) == 0 {
		return err
	}
	return s.host.Apply(ctx, at.History, scripts)
}

func (s *session) expect(mark string) error {
	got := make([]byte, len(mark))
	if _, err := io.ReadFull(s.in, got); err != nil {
		return err
	}
	if string(got) != mark {
		return errors.New("the file is not followed by its end mark")
	}
	return nil
}
