package upstream

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"mcpbudget/internal/launch"
)

const dialTimeout = 30 * time.Second

// authorities maps a pair of files to the function that reads them once. A bundle takes milliseconds to parse.
var authorities sync.Map

// NewHTTPTransport returns a transport with the proxy and the certificate authorities that spec's environment
// names, or else our own.
func NewHTTPTransport(spec launch.Spec) *http.Transport {
	// A client may keep these from its servers, but uses them itself for a remote one.
	variable := func(name string) string { return cmp.Or(spec.Getenv(name), os.Getenv(name)) }
	eitherCase := func(name string) string {
		lower := strings.ToLower(name)
		return cmp.Or(spec.Getenv(name), spec.Getenv(lower), os.Getenv(name), os.Getenv(lower))
	}
	proxies := httpproxy.Config{HTTPProxy: eitherCase("HTTP_PROXY"), HTTPSProxy: eitherCase("HTTPS_PROXY"), NoProxy: eitherCase("NO_PROXY")}
	if all := eitherCase("ALL_PROXY"); spec.ReadsAllProxy {
		proxies.HTTPProxy, proxies.HTTPSProxy = cmp.Or(proxies.HTTPProxy, all), cmp.Or(proxies.HTTPSProxy, all)
	}
	proxyFor := proxies.ProxyFunc()
	// Clients written for Node read the first. Go reads the second by itself, but only on some systems.
	files := [2]string{variable("NODE_EXTRA_CA_CERTS"), variable("SSL_CERT_FILE")}
	pool, _ := authorities.LoadOrStore(files, sync.OnceValue(func() *x509.CertPool { return readAuthorities(files[:]) }))
	return &http.Transport{
		Proxy:               func(request *http.Request) (*url.URL, error) { return proxyFor(request.URL) },
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: pool.(func() *x509.CertPool)()},
		TLSHandshakeTimeout: dialTimeout,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     time.Minute,
	}
}

// readAuthorities returns the system's authorities and those in files, or nil for the system's alone.
func readAuthorities(files []string) *x509.CertPool {
	var pool *x509.CertPool
	for _, file := range files {
		certificates, err := os.ReadFile(file)
		if err != nil {
			continue // Clients carry on without it too. If it was needed, the TLS failure names the variable.
		}
		if pool == nil {
			pool, err = x509.SystemCertPool()
			if err != nil {
				pool = x509.NewCertPool()
			}
		}
		pool.AppendCertsFromPEM(certificates)
	}
	return pool
}
