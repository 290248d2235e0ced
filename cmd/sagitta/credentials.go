package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// credentials are the files with which a server and its clients know each other.
type credentials struct{ tokenFile, certFile, keyFile, caFile string }

func (c *credentials) addFlags(cmd *cobra.Command, tokenHelp, caHelp string) {
	flags := cmd.Flags()
	flags.StringVar(&c.tokenFile, "token-file", "", tokenHelp)
	flags.StringVar(&c.caFile, "tls-ca", "", caHelp)
	flags.StringVar(&c.certFile, "tls-cert", "", "use TLS, and present the certificate in this PEM `FILE`")
	flags.StringVar(&c.keyFile, "tls-key", "", "the PEM `FILE` with that certificate's key")
}

// load returns no TLS if no file of it is named. The authorities are in both RootCAs and ClientCAs.
func (c *credentials) load() (token string, config *tls.Config, err error) {
	if (c.certFile == "") != (c.keyFile == "") {
		return "", nil, usagef("--tls-cert and --tls-key go together")
	}
	if c.tokenFile != "" {
		text, err := readCredential(c.tokenFile)
		if err != nil {
			return "", nil, err
		}
		if token = strings.TrimSpace(string(text)); token == "" {
			return "", nil, fmt.Errorf("%s holds no token", c.tokenFile)
		}
	}
	if c.certFile != "" || c.caFile != "" {
		config, err = c.loadTLS()
	}
	return token, config, err
}

func (c *credentials) loadTLS() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.certFile != "" {
		cert, err := readCredential(c.certFile)
		if err != nil {
			return nil, err
		}
		key, err := readCredential(c.keyFile)
		if err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("%s and %s: %w", c.certFile, c.keyFile, err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if c.caFile != "" {
		text, err := readCredential(c.caFile)
		if err != nil {
			return nil, err
		}
		pool := x509.NewCertPool()
		if !pool.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("%s holds no PEM certificate", c.caFile)
		}
		config.RootCAs, config.ClientCAs = pool, pool
	}
	return config, nil
}

func readCredential(path string) ([]byte, error) {
	const limit = 4 << 20
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // only read
	text, err := io.ReadAll(io.LimitReader(f, limit+1))
	if len(text) > limit {
		return nil, fmt.Errorf("%s is over %d bytes", path, limit)
	}
	return text, err
}
