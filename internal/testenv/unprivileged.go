package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// unprivilegedUser returns the user nobody if this process runs as root, and nil otherwise.
func unprivilegedUser() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("find a user other than root: %w", err)
	}
	// macOS gives nobody the id -2, which stands for its unsigned 32-bit value.
	uid, uidErr := strconv.ParseInt(nobody.Uid, 10, 64)
	gid, gidErr := strconv.ParseInt(nobody.Gid, 10, 64)
	if err := errors.Join(uidErr, gidErr); err != nil {
		return nil, fmt.Errorf("read the ids of nobody: %w", err)
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
}

// makeDirFor makes a new folder that owner can use: in parent if owner can enter
// it, and in a temporary folder of the system otherwise. A nil owner is the current user.
func makeDirFor(owner *syscall.Credential, parent string) (string, error) {
	const pattern = "headrace-testenv-"
	parent, err := makeDir(parent)
	if err != nil {
		return "", err
	}
	if owner == nil {
		return os.MkdirTemp(parent, pattern)
	}
	for _, place := range []string{parent, os.TempDir(), "/var/tmp"} {
		if !openToAll(place) {
			continue
		}
		dir, err := os.MkdirTemp(place, pattern)
		if err != nil {
			return "", err
		}
		if err := os.Chown(dir, int(owner.Uid), int(owner.Gid)); err != nil {
			return "", errors.Join(err, os.Remove(dir))
		}
		return dir, nil
	}
	return "", fmt.Errorf("the user nobody can enter neither %s nor a temporary folder", parent)
}

// openToAll reports whether any user may enter or run path.
func openToAll(path string) bool {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return false
	}
	for _, step := range lineage(path) {
		if info, err := os.Stat(step); err != nil || info.Mode().Perm()&0o001 == 0 {
			return false
		}
	}
	return true
}
