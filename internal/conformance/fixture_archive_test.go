package conformance

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// sizeRecord names the PAX record with a file's true size. An archive leaves out the zeros at the end of
// each file, which are over a hundred MB in all.
const sizeRecord = "BROKER.size"

// pack returns an archive of the files under dir.
func pack(t *testing.T, dir string) []byte {
	var archive bytes.Buffer
	compressed, err := gzip.NewWriterLevel(&archive, gzip.BestCompression)
	must(t, err)
	w, files := tar.NewWriter(compressed), os.DirFS(dir)
	must(t, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		whole, err := fs.ReadFile(files, name)
		must(t, err)
		data := bytes.TrimRight(whole, "\x00")
		must(t, w.WriteHeader(&tar.Header{
			Name: name, Mode: 0o600, Size: int64(len(data)), PAXRecords: map[string]string{sizeRecord: strconv.Itoa(len(whole))},
		}))
		_, err = w.Write(data)
		return err
	}))
	must(t, errors.Join(w.Close(), compressed.Close()))
	return archive.Bytes()
}

func unpack(t *testing.T, path, dir string) {
	archive, err := os.ReadFile(path)
	must(t, err)
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	must(t, err)
	for r := tar.NewReader(plain); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		must(t, err)
		name, err := filepath.Localize(header.Name)
		must(t, err)
		size, err := strconv.ParseInt(header.PAXRecords[sizeRecord], 10, 64)
		must(t, err)
		data, err := io.ReadAll(r)
		must(t, err)

		name = filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, data, 0o600))
		must(t, os.Truncate(name, size))
	}
}
