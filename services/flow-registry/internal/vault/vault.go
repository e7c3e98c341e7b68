// Package vault holds the encryption keys, and all that is done with them.
package vault

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
)

const (
	keyBytes = 32
	tagBytes = 16
	idLength = 16
)

// Vault encrypts secrets with AES-256-GCM under one key.
type Vault struct {
	cipher cipher.AEAD
	id     string
}

// New derives a key for each purpose from one of 32 bytes.
func New(key []byte) (*Vault, error) {
	if len(key) != keyBytes {
		return nil, fmt.Errorf("the encryption key has %d bytes, and needs %d", len(key), keyBytes)
	}
	derived, err := hkdf.Key(sha256.New, key, nil, "headrace registry", 2*keyBytes)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(derived[:keyBytes])
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	return &Vault{cipher: gcm, id: Tag(derived[keyBytes:], "fingerprint")[:idLength]}, nil
}

// Seal encrypts a secret for one place. Moved to another row, it does not open.
func (v *Vault) Seal(secret string, place ...string) []byte {
	return v.cipher.Seal(nil, nil, []byte(secret), join(place))
}

// Open decrypts what Seal returned for the same place.
func (v *Vault) Open(sealed []byte, place ...string) (string, error) {
	secret, err := v.cipher.Open(nil, nil, sealed, join(place))
	if err != nil {
		return "", fmt.Errorf("decrypt the secret of %q: %w", place, err)
	}
	return string(secret), nil
}

// Tag returns a keyed hash of the parts, in hex. Without the key, it cannot be used to test guesses at them.
func Tag(key []byte, parts ...string) string {
	mac := hmac.New(sha256.New, key)
	mac.Write(join(parts))
	return hex.EncodeToString(mac.Sum(nil)[:tagBytes])
}

// ID tells one encryption key from another, and reveals nothing of it.
func (v *Vault) ID() string { return v.id }

// join puts each part after its length, so that no two lists give the same bytes.
func join(parts []string) []byte {
	var joined []byte
	for _, part := range parts {
		joined = append(binary.AppendUvarint(joined, uint64(len(part))), part...)
	}
	return joined
}
