package offload

import (
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"fmt"
	"net"
	"strings"

	"github.com/sagitta-hep/sagitta"
)

const (
	tokenHeader = "authorization"
	tokenScheme = "Bearer "
	leastToken  = 16
	mostToken   = 1024
)

func checkToken(token string) error {
	unprintable := strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })
	if token != "" && (len(token) < leastToken || len(token) > mostToken || unprintable) {
		return fmt.Errorf("%w: a token has %d to %d ASCII characters, and no space", sagitta.ErrConfig, leastToken, mostToken)
	}
	return nil
}

// admits checks a request's authorization headers. Digests hide the token's length from a timer.
func (c *ServerConfig) admits(headers []string) bool {
	if c.Token == "" {
		return true
	}
	got, want := sha256.Sum256([]byte(strings.Join(headers, ","))), sha256.Sum256([]byte(tokenScheme+c.Token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// mayListen refuses to serve other machines in the clear, or without knowing who asks.
func (c *ServerConfig) mayListen(address *net.TCPAddr) error {
	guarded := c.TLS != nil && (c.Token != "" || c.TLS.ClientAuth == tls.RequireAndVerifyClientCert && c.TLS.ClientCAs != nil)
	if address.IP.IsLoopback() || guarded || c.Insecure {
		return nil
	}
	return fmt.Errorf("%w: %v is not a loopback address, so it needs TLS with a token or client certificates, or else to be declared insecure",
		sagitta.ErrConfig, address)
}

// resolve returns the very address that it checked, so that a name is looked up only once.
func (c *ServerConfig) resolve(hostPort string) (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", hostPort)
	if err != nil {
		return nil, fmt.Errorf("%w: %q is no HOST:PORT to listen on: %w", sagitta.ErrConfig, hostPort, err)
	}
	return address, c.mayListen(address)
}

// mayCall refuses to send a token to another machine in the clear.
func (c *ClientConfig) mayCall(hostPort string) error {
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil || host == "" || port == "" {
		return fmt.Errorf("%w: the server's address %q is not HOST:PORT", sagitta.ErrConfig, hostPort)
	}
	if c.Token == "" || c.TLS != nil || c.Insecure || host == "localhost" || net.ParseIP(host).IsLoopback() {
		return nil
	}
	return fmt.Errorf("%w: %s is not a loopback address, so a token needs TLS, or else to be declared insecure", sagitta.ErrConfig, hostPort)
}
