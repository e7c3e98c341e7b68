package deploy

import (
	"os"
	"path/filepath"
	"time"

	"github.com/headrace-dev/headrace/internal/pki"
)

// certify issues a process a pair of its own in the folder "certs", and returns the flags that name it.
func (d *Deployment) certify(name, target string) ([]string, error) {
	dir := filepath.Join(d.cfg.Dir, "certs")
	authority, err := pki.OpenAuthority(dir)
	if err != nil {
		return nil, err
	}
	files, err := authority.Issue(name, 24*time.Hour, pki.DNSName(target))
	if err != nil {
		return nil, err
	}
	if user := d.cfg.User; user != nil {
		for _, path := range []string{dir, files.Cert, files.Key, files.CA} {
			if err := os.Chown(path, int(user.Uid), int(user.Gid)); err != nil {
				return nil, err
			}
		}
	}
	return []string{"--internal-tls-cert=" + files.Cert, "--internal-tls-key=" + files.Key, "--internal-tls-ca=" + files.CA}, nil
}
