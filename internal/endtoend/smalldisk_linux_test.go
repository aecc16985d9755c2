package endtoend

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"example.org/broker/internal/brokertest"
	"example.org/broker/storage/disk"
)

// smallDisk is a real filesystem of a test's own: a tmpfs. SMALL_DISK_MB sets another size, and
// SMALL_DISK_FS another type, such as ext4, which takes root.
type smallDisk struct {
	t        *testing.T
	dir      string
	capacity int64
	fillers  int
}

const (
	smallDiskInodes = 1024
	inNamespace     = "BROKER_TEST_IN_NAMESPACE"
)

// onSmallDisk runs the test again in a mount namespace, where any user may mount, and where no mount
// outlasts it.
func onSmallDisk(t *testing.T, megabytes int, test func(*smallDisk)) {
	t.Helper()
	if os.Getenv(inNamespace) != "" {
		test(mountSmallDisk(t, megabytes))
		return
	}
	t.Parallel()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self, "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), inNamespace+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS, Pdeathsig: unix.SIGKILL}
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	output, err := cmd.CombinedOutput()
	if errors.Is(err, os.ErrPermission) {
		brokertest.Require(t, "root or user namespaces, to mount a small filesystem", err)
	}
	t.Logf("%s", output)
	must(t, err)
}

func mountSmallDisk(t *testing.T, megabytes int) *smallDisk {
	t.Helper()
	d := &smallDisk{t: t, dir: t.TempDir(), capacity: int64(brokertest.EnvInt(t, "SMALL_DISK_MB", megabytes)) << 20}
	if kind := os.Getenv("SMALL_DISK_FS"); kind == "" || kind == "tmpfs" {
		must(t, unix.Mount("tmpfs", d.dir, "tmpfs", 0, fmt.Sprintf("size=%d,nr_inodes=%d", d.capacity, smallDiskInodes)))
	} else {
		image := filepath.Join(t.TempDir(), "image")
		must(t, errors.Join(os.WriteFile(image, nil, 0o600), os.Truncate(image, d.capacity)))
		for _, args := range [][]string{{"mkfs." + kind, "-q", "-N", strconv.Itoa(smallDiskInodes), image}, {"mount", "-o", "loop", image, d.dir}} {
			if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
				t.Fatalf("%s: %v: %s", args[0], err, output)
			}
		}
	}
	t.Cleanup(func() { must(t, unix.Unmount(d.dir, unix.MNT_DETACH)) })
	must(t, os.Mkdir(d.others(), 0o700))
	return d
}

func (d *smallDisk) start(flags ...string) *brokertest.Server {
	d.t.Helper()
	return brokertest.Start(d.t, append(flags, "--dir", d.dir, "--cache-size", "4mb")...)
}

// others is the directory of the other programs on the disk.
func (d *smallDisk) others() string { return filepath.Join(d.dir, "others") }

// takeAllSpace is another program that fills the disk to the last byte, all at once.
func (d *smallDisk) takeAllSpace() {
	f, err := os.OpenFile(filepath.Join(d.others(), "large"), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return // there is not even room for that
	}
	defer f.Close()
	size, _ := f.Seek(0, io.SeekEnd)
	space, _ := disk.SpaceAt(d.dir)
	for step := space.Unused; step >= 1024; {
		if unix.Fallocate(int(f.Fd()), 0, size, step) == nil {
			size += step
		} else {
			step /= 2
		}
	}
}

// takeAllInodes is another program that makes files until it cannot.
func (d *smallDisk) takeAllInodes() {
	for os.WriteFile(filepath.Join(d.others(), strconv.Itoa(d.fillers)), nil, 0o600) == nil {
		d.fillers++
	}
}

// giveBack deletes the files of the other programs.
func (d *smallDisk) giveBack() {
	d.t.Helper()
	must(d.t, errors.Join(os.RemoveAll(d.others()), disk.Real{}.SyncDir(d.dir), os.Mkdir(d.others(), 0o700)))
}
