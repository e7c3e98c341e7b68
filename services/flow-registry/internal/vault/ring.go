package vault

import (
	"fmt"
	"slices"
	"sync/atomic"
)

// Ring is the keys that a process holds: the primary one, and earlier ones.
type Ring struct {
	load func() ([][]byte, error)
	held atomic.Pointer[[]*Vault]
}

// NewRing returns the keys that load gives, the primary one first. It loads them
// again when it meets an unknown key, which another process may have added to a file.
func NewRing(load func() ([][]byte, error)) (*Ring, error) {
	r := &Ring{load: load}
	_, err := r.Reload()
	return r, err
}

// Reload returns the keys as they are now, the primary one first.
func (r *Ring) Reload() ([]*Vault, error) {
	keys, err := r.load()
	if err != nil {
		return nil, err
	}
	var vaults []*Vault
	for _, key := range keys {
		v, err := New(key)
		if err != nil {
			return nil, err
		}
		if find(vaults, v.ID()) == nil {
			vaults = append(vaults, v)
		}
	}
	// A key that has gone from the file may still be all that opens the secrets.
	held := slices.Clone(vaults)
	if earlier := r.held.Load(); earlier != nil {
		for _, v := range *earlier {
			if find(held, v.ID()) == nil {
				held = append(held, v)
			}
		}
	}
	r.held.Store(&held)
	return vaults, nil
}

// Primary returns the key that a rotation leads to.
func (r *Ring) Primary() *Vault { return (*r.held.Load())[0] }

// Key returns the key with this id.
func (r *Ring) Key(id string) (*Vault, error) {
	if v := find(*r.held.Load(), id); v != nil {
		return v, nil
	}
	vaults, err := r.Reload()
	if v := find(vaults, id); v != nil || err != nil {
		return v, err
	}
	return nil, fmt.Errorf("the database needs the encryption key with the id %s, which is not among those given; give it with --encryption-key or --previous-encryption-keys", id)
}

// Open decrypts what the key with this id sealed for the same place.
func (r *Ring) Open(id string, sealed []byte, place ...string) (string, error) {
	v, err := r.Key(id)
	if err != nil {
		return "", err
	}
	return v.Open(sealed, place...)
}

func find(vaults []*Vault, id string) *Vault {
	if i := slices.IndexFunc(vaults, func(v *Vault) bool { return v.ID() == id }); i >= 0 {
		return vaults[i]
	}
	return nil
}
