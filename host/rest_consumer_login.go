package host

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"net/http"
	"strings"
)

// loginDigest gives every credential one length, so that comparing two takes the
// same time wherever they differ.
func loginDigest(scheme, credential string) [sha256.Size]byte {
	return sha256.Sum256([]byte(scheme + " " + credential))
}

func (c *RESTConsumer) authorized(r *http.Request) bool {
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if scheme, credential = strings.ToLower(scheme), strings.TrimSpace(credential); scheme == "basic" {
		pair, err := base64.StdEncoding.DecodeString(credential)
		if err != nil {
			pair = nil
		}
		// Solace leaves the colon out with the password.
		if credential = string(pair); !strings.Contains(credential, ":") {
			credential += ":"
		}
	}
	given, matches := loginDigest(scheme, credential), 0
	for _, login := range c.logins {
		matches |= subtle.ConstantTimeCompare(given[:], login[:])
	}
	return matches == 1 || c.options.AllowAnonymous || c.options.Authorize != nil && c.options.Authorize(r)
}
