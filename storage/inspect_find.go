package storage

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"example.org/broker/storage/disk"
	"example.org/broker/storage/internal/rawbadger"
)

// An inspection starts from the newest manifest and root that can still be read.

func (in *Inspection) openSource(path string) error {
	if in.source != nil {
		in.source.Close()
	}
	d, err := rawbadger.Open(path)
	if in.source = nil; err == nil {
		in.source = &source{Dir: d, ctx: in.ctx, progress: in.progress}
	}
	return err
}

// findManifest reads the manifest, or else the copy among the newest chunks that were ever in use.
func (in *Inspection) findManifest() error {
	path := filepath.Join(in.dir, manifestName)
	m, found, fault := readManifest(readOnlyFS{}, path)
	if found && fault == nil {
		in.manifest = m
		return in.openSource(m.chunksDir(in.dir))
	}
	if _, isDamage := errors.AsType[*DamageError](fault); fault != nil && !isDamage {
		return fault
	}
	names, err := readOnlyFS{}.List(in.dir)
	if err != nil {
		return err
	} else if !found && !slices.ContainsFunc(names, isDataName) {
		return fmt.Errorf("%s: %w", in.dir, ErrNoData)
	}
	fault = cmp.Or(fault, disk.Damaged(path, "it is missing"))
	in.noteFault(fault)
	for _, dir := range slices.Backward(in.chunksDirs(names)) {
		if err := in.openSource(dir); err != nil {
			return err
		}
		switch m, found, err := in.source.manifestCopy(); {
		case err != nil:
			return err
		case m.Format > Format:
			return errNewerFormat(in.dir, m.Format)
		case found && m.chunksDir(in.dir) == dir:
			in.manifest = m
			// The copy is renewed only just after a start.
			if files, _ := (readOnlyFS{}).List(in.journalDir().Path); m.Closed && len(files) > 0 {
				in.manifest.Closed, in.manifest.Journal.Offset = false, 0
			}
			return nil
		}
	}
	return fmt.Errorf("%w, and no copy of it is left", fault)
}

// chunksDirs returns the paths of the generations, the oldest first.
func (in *Inspection) chunksDirs(names []string) (paths []string) {
	var generations []int
	for _, name := range names {
		if suffix, isChunks := strings.CutPrefix(name, chunksName); isChunks {
			generation, _ := strconv.Atoi(strings.TrimPrefix(suffix, "-"))
			generations = append(generations, generation)
		}
	}
	slices.Sort(generations)
	for _, generation := range generations {
		paths = append(paths, manifest{Generation: generation}.chunksDir(in.dir))
	}
	return paths
}

// findRoot goes back to an earlier checkpoint if the root of the last is lost, since all would go with it.
func (in *Inspection) findRoot() error {
	m := &in.manifest
	if m.Root == 0 {
		return nil
	}
	_, fault := in.read(m.Root)
	if in.noteFault(fault); fault == nil {
		return nil
	}
	if err := in.source.scan(); err != nil {
		return err
	}
	in.Earlier = true
	for _, earlier := range in.source.copies {
		if _, err := in.read(earlier.Root); err == nil && earlier.Root < m.Root && earlier.chunksDir(in.dir) == in.source.Path {
			m.Root, m.Garbage, m.Journal, m.Group = earlier.Root, 0, earlier.Journal, earlier.Group
			return nil
		}
	}
	m.Root, m.Garbage = 0, 0
	return nil
}
