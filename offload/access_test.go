package offload

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/sagitta-hep/sagitta"
	"github.com/sagitta-hep/sagitta/detgeom"
)

// identity makes a certificate for the loopback address, and a pool that trusts only it.
func identity(t *testing.T) ([]tls.Certificate, *x509.CertPool) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	cert, err := x509.ParseCertificate(der)
	must(t, err)
	pool := x509.NewCertPool()
	pool.AddCert(cert)
	return []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}, pool
}

// The rules are asked directly, so that no such address is ever opened or called.
func TestOtherMachinesNeedTLSAndAnIdentity(t *testing.T) {
	certified := &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	for i, c := range []struct {
		config  ServerConfig
		allowed bool
	}{
		{ServerConfig{}, false},
		{ServerConfig{Token: testToken}, false},
		{ServerConfig{TLS: new(tls.Config)}, false},
		{ServerConfig{TLS: &tls.Config{ClientAuth: tls.RequireAnyClientCert, ClientCAs: x509.NewCertPool()}}, false},
		{ServerConfig{TLS: &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert}}, false},
		{ServerConfig{TLS: new(tls.Config), Token: testToken}, true},
		{ServerConfig{TLS: certified}, true},
		{ServerConfig{Insecure: true}, true},
	} {
		for address, loopback := range map[string]bool{"127.0.0.1:0": true, "[::1]:0": true, ":0": false, "0.0.0.0:0": false, "[::]:0": false, "192.0.2.1:0": false} {
			if _, err := c.config.resolve(address); (err == nil) != (c.allowed || loopback) {
				t.Errorf("config %d on %s: %v", i, address, err)
			}
		}
	}
	const elsewhere = "192.0.2.1:8001"
	checkError(t, (&ClientConfig{Token: testToken}).mayCall(elsewhere), sagitta.ErrConfig, "needs TLS")
	must(t, (&ClientConfig{Token: testToken, TLS: new(tls.Config)}).mayCall(elsewhere))
	must(t, (&ClientConfig{Token: testToken, Insecure: true}).mayCall(elsewhere))
}

func TestTokenOverTLS(t *testing.T) {
	certificates, pool := identity(t)
	s, _ := start(t, ServerConfig{TLS: &tls.Config{Certificates: certificates}, Token: testToken, Metrics: anyPort, Modules: echo(openGate())})
	trusting := &tls.Config{RootCAs: pool}
	must(t, callEcho(t.Context(), connect(t, s, ClientConfig{TLS: trusting, Token: testToken}), 1))
	for _, token := range []string{"", testToken + "x"} {
		r, err := NewReconstructor(connect(t, s, ClientConfig{TLS: trusting, Token: token}), detgeom.Barrel12(), sagitta.Config{Backend: "cpu"},
			func(error) { t.Error("the fallback hid a wrong token") })
		must(t, err)
		_, err = r.Reconstruct(t.Context(), muons(t, detgeom.Barrel12()))
		checkError(t, err, ErrDenied, "token")
		must(t, r.Close())
	}
	awaitMetric(t, s, `sagitta_requests_total{code="Unauthenticated",model=""} 2`)

	web := &http.Client{Transport: &http.Transport{TLSClientConfig: trusting, DisableKeepAlives: true}}
	for token, want := range map[string]int{testToken: http.StatusOK, "wrong": http.StatusUnauthorized} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+s.MetricsAddr()+"/metrics", nil)
		must(t, err)
		request.Header.Set(tokenHeader, tokenScheme+token)
		response, err := web.Do(request)
		must(t, err)
		if must(t, response.Body.Close()); response.StatusCode != want {
			t.Errorf("metrics with the token %q: %s", token, response.Status)
		}
	}
}

func TestClientCertificates(t *testing.T) {
	ours, trustsServer := identity(t)
	known, trustsClient := identity(t)
	stranger, _ := identity(t)
	s, _ := start(t, ServerConfig{
		TLS: &tls.Config{Certificates: ours, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: trustsClient}, Modules: echo(openGate()),
	})
	must(t, callEcho(t.Context(), connect(t, s, ClientConfig{TLS: &tls.Config{RootCAs: trustsServer, Certificates: known}}), 1))
	for _, config := range []*tls.Config{
		nil, {RootCAs: trustsServer}, {RootCAs: trustsServer, Certificates: stranger}, {RootCAs: trustsClient, Certificates: known},
	} {
		checkError(t, callEcho(t.Context(), connect(t, s, ClientConfig{TLS: config, Attempts: 1}), 1), ErrUnavailable, "")
	}
}
