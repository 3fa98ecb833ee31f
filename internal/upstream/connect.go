package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/proctree"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/wire"
)

// probeTimeout is how long server/discover may go unanswered before initialize is sent as well.
// Silence may mean a legacy server or a slow start, so whichever is answered first then wins.
const probeTimeout = time.Second

// A Client is the party that a session speaks for. The zero value is mcpbudget, with no capabilities.
type Client struct {
	// Modern is true for a client of the modern era. Version is the revision that a legacy one agreed on.
	Modern  bool
	Version string
	// Info and Capabilities are JSON objects.
	Info, Capabilities string
}

func (c Client) info() string {
	return cmp.Or(c.Info, `{"name":"`+launch.Program+`","version":"`+launch.Version+`"}`)
}

// Stamp adds to params what a modern request must carry.
func (c Client) Stamp(params string) string {
	return wire.SetMeta(params,
		wire.MetaVersion, wire.Quote(wire.ModernVersion),
		wire.MetaCapabilities, cmp.Or(c.Capabilities, "{}"),
		wire.MetaClientInfo, c.info())
}

// Options say how to connect. The zero value suits an audit.
type Options struct {
	Client Client
	// Name is the server's name in a config, if it has one, for the command that signs in to it.
	Name string
	// StateDir is the folder that holds the user's sign-ins. With "" it is the one in this process's home.
	StateDir string
	// Legacy is true when the server is known not to speak the modern era, which saves asking.
	Legacy bool
	// Receive gets the server's notifications and requests, other than ping, in order and even before Connect returns.
	// With nil, there are no roots and other requests are refused.
	Receive func(*Session, wire.Message)
	// Stderr gets each line that a local server writes there, and Log our own remarks. Both are masked.
	Stderr, Log func(line string)
}

func (o Options) log(line string) {
	if o.Log != nil {
		o.Log(line)
	}
}

// Within returns a context for Connect and Call whose end is reported as the server's silence.
func Within(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %s", timeout))
}

// Connect starts or dials a server and shakes hands, in the client's era if the server has it.
// The end of ctx abandons the attempt, but does not end a session once it has been returned.
func Connect(ctx context.Context, spec launch.Spec, options Options) (*Session, error) {
	// Over HTTP server/discover costs little, so when there is no client we send it first, as the specification recommends.
	probe := (options.Client.Modern || (spec.Remote() && options.Client == Client{})) && !options.Legacy
	session, err := open(ctx, spec, options)
	if err != nil {
		return nil, err
	}
	if probe {
		err = session.handshakeModernFirst(ctx)
	} else {
		err = session.handshakeLegacyFirst(ctx)
	}
	if err == nil {
		return session, nil
	}
	session.BeginStop(proctree.Hurried())
	session.Wait()
	// Some legacy servers exit at a first message that they do not know, and others then refuse initialize.
	if probe && ctx.Err() == nil && !spec.Remote() {
		options.Legacy = true
		return Connect(ctx, spec, options)
	}
	return nil, err
}

func open(ctx context.Context, spec launch.Spec, options Options) (*Session, error) {
	s := &Session{options: options, masker: secret.Of(spec), done: make(chan struct{}), pending: map[string]request{}}
	var err error
	if spec.Remote() {
		s.transport, err = dialRemote(ctx, spec, options)
	} else {
		s.local, err = startLocal(spec, &stderrLog{masker: s.masker, forward: options.Stderr})
		s.transport = s.local
	}
	if err != nil {
		return nil, s.masked(err)
	}
	s.life, s.end = context.WithCancelCause(context.Background())
	go s.read()
	go s.cleanUp()
	return s, nil
}

// handshakeLegacyFirst needs no timer: a server of the modern era alone refuses initialize at once.
func (s *Session) handshakeLegacyFirst(ctx context.Context) error {
	legacy := s.await(ctx, s.initialize())
	if legacy.err == nil {
		return s.beginLegacy(ctx, legacy.result)
	}
	if ctx.Err() != nil || s.Err() != nil || failsInBothEras(legacy.err) {
		return legacy.err
	}
	return s.beginEither(ctx, s.await(ctx, s.discover()), legacy)
}

// beginEither prefers the modern era, given the answers to both handshakes. If neither is possible, it returns the more telling error.
func (s *Session) beginEither(ctx context.Context, modern, legacy outcome) error {
	switch {
	case offersModern(modern):
		s.beginModern(modern.result)
		return nil
	case legacy.err == nil:
		return s.beginLegacy(ctx, legacy.result)
	case failsInBothEras(modern.err):
		return modern.err
	}
	return legacy.err
}

// handshakeModernFirst sends server/discover, and initialize as well if that fails or is slow.
func (s *Session) handshakeModernFirst(ctx context.Context) error {
	discovered := s.discover()
	var initialized <-chan outcome
	var modern outcome
	slow := time.After(probeTimeout)
	for {
		select {
		case modern = <-discovered:
			discovered = nil
			if offersModern(modern) {
				s.beginModern(modern.result)
				return nil
			}
			if failsInBothEras(modern.err) && !mayTakeInitialize(modern.err) {
				return modern.err
			}
		case legacy := <-initialized:
			// Over stdio a server answers in order, so an answer to the probe that is here by now came first.
			// Over HTTP a modern server may refuse initialize before it gets to the probe.
			mayBeModern := s.local == nil && legacy.err != nil && !failsInBothEras(legacy.err)
			if len(discovered) > 0 || (discovered != nil && mayBeModern) {
				modern = s.await(ctx, discovered)
			}
			return s.beginEither(ctx, modern, legacy)
		case <-slow:
		case <-ctx.Done():
			return s.explain(context.Cause(ctx))
		}
		if initialized == nil {
			initialized = s.initialize()
		}
	}
}

func (s *Session) await(ctx context.Context, outcomes <-chan outcome) outcome {
	select {
	case outcome := <-outcomes:
		return outcome
	case <-ctx.Done():
		return outcome{err: s.explain(context.Cause(ctx))}
	}
}

func (s *Session) initialize() <-chan outcome {
	client := s.options.Client
	_, outcomes := s.ask("initialize", wire.Object(
		"protocolVersion", wire.Quote(cmp.Or(client.Version, wire.LegacyVersion)),
		"capabilities", cmp.Or(client.Capabilities, "{}"),
		"clientInfo", client.info()))
	return outcomes
}

func (s *Session) discover() <-chan outcome {
	_, outcomes := s.ask("server/discover", s.options.Client.Stamp(""))
	return outcomes
}

func (s *Session) beginLegacy(ctx context.Context, result string) error {
	if !wire.IsObject(result) {
		return errors.New("the answer to initialize is not an object")
	}
	s.readServerInfo(result, wire.Get(result, "serverInfo"))
	if err := s.transport.send(ctx, wire.Message{Method: "notifications/initialized"}); err != nil {
		return s.masked(err)
	}
	return nil
}

// offersModern reports whether the answer to server/discover offers the modern revision that we speak.
func offersModern(discovered outcome) bool {
	for version := range wire.Items(wire.Get(discovered.result, "supportedVersions")) {
		if wire.Unquote(version) == wire.ModernVersion {
			return true
		}
	}
	return false
}

func (s *Session) beginModern(result string) {
	s.Modern = true
	s.readServerInfo(result, wire.Get(result, "_meta", wire.MetaServerInfo))
}

func (s *Session) readServerInfo(result, serverInfo string) {
	if wire.IsObject(serverInfo) {
		s.ServerInfo = serverInfo
	}
	if capabilities := wire.Get(result, "capabilities"); wire.IsObject(capabilities) {
		s.Capabilities = capabilities
	}
	s.Instructions = wire.Unquote(wire.Get(result, "instructions"))
}
