package secret

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"mcpbudget/internal/plain"
)

// A flag of one letter says nothing by itself: -p is a password to mysql, a port to psql and a package to npx.
// So it is judged by the programs that the command names, by whether a user is given too, and by its value.

// passwordFlags holds the flag by which each family of programs takes a password. A word names a family if it
// holds its name, so that a server such as mcp-redis counts too.
var passwordFlags = map[string][]string{
	"-p": {"mysql", "maria", "mongo", "neo4j", "cypher", "cqlsh", "cassandra", "sshpass", "rabbitmq", "login"},
	"-P": {"sqlcmd", "mssql", "sqlserver", "bcp", "osql", "isql", "tsql", "sqsh", "mosquitto", "mqtt"}, //nolint:misspell // The broker is spelled so.
	"-a": {"redis", "valkey", "keydb"},
	"-w": {"ldap"},
}

// A command is the words of one command, with what they say about its flags.
type command struct {
	words []string
	// namedAt holds, for each of passwordFlags, the first word that names one of its programs.
	namedAt map[string]int
	// hasUser is true if it gives a user's name with -u or a long flag, and hasCapitalUser if it does with -U.
	hasUser, hasCapitalUser bool
	// likeMySQL is true if the user is attached to its flag, as in -uroot.
	likeMySQL bool
	// oracleAt is the first word that is one of Oracle's programs, or the number of words.
	oracleAt int
}

func readCommand(words []string) command {
	c := command{words: words, namedAt: map[string]int{}, oracleAt: len(words)}
	for i, word := range words {
		lower := strings.ToLower(word)
		for flag, programs := range passwordFlags {
			if _, named := c.namedAt[flag]; !named && slices.ContainsFunc(programs, func(name string) bool { return strings.Contains(lower, name) }) {
				c.namedAt[flag] = i
			}
		}
		if slices.Contains([]string{"sqlplus", "sql", "sqlcl", "sqlldr", "expdp", "impdp", "rman"}, programName(lower)) {
			c.oracleAt = min(c.oracleAt, i)
		}
		flag, user, _ := strings.Cut(word, "=")
		if letter, rest := cutLetter(word); rest != "" && !isLongFlag(word) {
			flag, user = letter, rest
			c.likeMySQL = c.likeMySQL || (flag == "-u" && userPattern().MatchString(user))
		} else if flag == word && i+1 < len(words) {
			user = words[i+1]
		}
		if userPattern().MatchString(user) {
			c.hasUser = c.hasUser || slices.Contains([]string{"-u", "--user", "--username"}, flag)
			c.hasCapitalUser = c.hasCapitalUser || flag == "-U"
		}
	}
	return c
}

var (
	// A user is no script, as after python -u, and no number, as after docker's.
	userPattern = lazyPattern(`^(?:[A-Za-z][\w-]*(?:[@\\][\w.-]+)?|\$\{?\w+\}?)$`)
	// A port may be a mapping of docker's, and have variables.
	portPattern   = lazyPattern(`^(?:(?:[\d.-]+|\[[\w:]*\]|localhost|\$\{[^}]*\}|\$\w+)?:)*(?:\d{1,5}(?:[.-]\d+)*|\$\{?\w*PORT[^}]*\}?)(?:/tcp|/udp)?$`)
	switchPattern = lazyPattern(`^(?:/|--?)[\w-]+$`)
	// To Oracle's own programs, a login needs no host.
	oracleLoginPattern = lazyPattern(`^(?:userid=)?[A-Za-z][\w$#]*/(?:(.+)@.*|([^/@]+))$`)
	// A flag's name is words, where a password has digits, capitals or signs among its letters.
	flagNamePattern = lazyPattern(`^-[a-z]{2,}(?:[-_.]?[A-Z]?[a-z]+)*(?:=|$)`)
)

// cutLetter splits -pVALUE into -p and VALUE. Both are "" for a word that is no short flag.
func cutLetter(word string) (flag, rest string) {
	if len(word) < 2 || word[0] != '-' || word[1] == '-' {
		return "", ""
	}
	return word[:2], word[2:]
}

// isLongFlag knows the usual names that start with p, u, a or w, for programs that write them with one dash.
func isLongFlag(word string) bool {
	const names = `port ports path profile project protocol proto proxy prefix pool poll plugin plugins preset pretty print private
		public pprof pid page pass passwd password parallel permissions policy provider python prod production
		url uri user username use ui update unix unsafe upstream addr address all allow api app args auth workdir workers watch write`
	name, _, _ := strings.Cut(word, "=")
	words := plain.Words(name)
	return slices.Contains([]string{"-p2p", "-pkcs11", "-python3"}, name) ||
		(flagNamePattern().MatchString(name) && slices.Contains(strings.Fields(names), words[0]))
}

// passwordAt returns the place of a password that the word at i holds, going by the rest of the command.
func (c command) passwordAt(i int) []span {
	word := c.words[i]
	if i > c.oracleAt {
		if at := oracleLoginPattern().FindStringSubmatchIndex(word); at != nil {
			return []span{{max(at[2], at[4]), max(at[3], at[5])}}
		}
	}
	// Programs of Windows join a switch to its value with a colon.
	if name, value, joined := strings.Cut(word, ":"); joined && switchPattern().MatchString(name) && isCredential(name, value) {
		return []span{{len(name) + 1, len(word)}}
	}
	flag, value := cutLetter(word)
	attached, flagAt := value != "", i
	switch {
	case attached && (isLongFlag(word) || strings.HasPrefix(word, "-p:")):
		return nil
	case attached:
		value = strings.TrimPrefix(value, "=")
	case i == 0 || strings.HasPrefix(word, "-"):
		return nil
	default:
		flag, value, flagAt = c.words[i-1], word, i-1
	}
	if password, paired := passwordAfterUser(flag, value); paired {
		value = password
	} else if !c.takesPassword(flagAt, flag, value, attached) {
		return nil
	}
	return []span{{len(word) - len(value), len(word)}}
}

// passwordAfterUser reads curl's -u user:password, HTTPie's -a and smbclient's -U user%password.
// It refuses docker's -u 1000:1000, Python's -u C:\server.py, and an address.
func passwordAfterUser(flag, value string) (string, bool) {
	if !slices.Contains([]string{"-u", "-U", "-a", "--user", "--proxy-user"}, flag) {
		return "", false
	}
	at := strings.IndexAny(value, ":%")
	if at <= 0 || at == len(value)-1 || strings.HasPrefix(value, "${") {
		return "", false
	}
	password := value[at+1:]
	return password, !isPort(password) && !strings.HasPrefix(password, "//") && (at > 1 || !strings.ContainsAny(password[:1], `/\`))
}

func (c command) takesPassword(at int, flag, value string, attached bool) bool {
	if _, known := passwordFlags[flag]; !known || value == "" || isPathToFile(value) || c.belongsToLauncher(at) {
		return false
	}
	first, named := c.namedAt[flag]
	named = named && first < at
	withUser := (flag == "-p" && (c.hasUser || c.hasCapitalUser)) || (flag == "-P" && c.hasCapitalUser)
	switch {
	case isPort(value):
		// Only where the flag cannot give a port is a small number a password.
		return (named || (flag == "-p" && c.likeMySQL)) && (flag != "-p" || attached) && !strings.Contains(value, ":")
	case named || withUser:
		return true
	case flag != "-p" && (flag != "-P" || attached):
		return false
	case attached:
		return len(value) >= shortestCodeword && !flagNamePattern().MatchString(c.words[at])
	}
	return len(value) >= shortestCodeword && (strings.ContainsAny(value, "!#^&") || (isCodeword(value) && strings.ContainsFunc(value, unicode.IsUpper)))
}

// belongsToLauncher reports whether the flag at this place follows npx, docker or their like with only flags between.
func (c command) belongsToLauncher(at int) bool {
	const maxFlags = 16
	for _, word := range slices.Backward(c.words[max(at-maxFlags, 0):at]) {
		if slices.Contains([]string{"npx", "npm", "pnpm", "yarn", "bunx", "uv", "uvx", "pipx", "conda", "cargo", "docker", "podman"}, programName(word)) {
			return true
		}
		if !strings.HasPrefix(word, "-") && !slices.Contains([]string{"", "run", "exec", "dlx", "tool", "compose"}, word) {
			break
		}
	}
	return false
}

func programName(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(path[strings.LastIndexAny(path, `/\`)+1:], ".cmd"), ".exe")
}

func isPort(value string) bool {
	const highest = 65535
	number, err := strconv.Atoi(value)
	return portPattern().MatchString(value) && (err != nil || number <= highest)
}

// isScriptAt reports whether the word at i is a line for a shell to run.
func (c command) isScriptAt(i int) bool {
	return i > 0 && scriptFlagPattern().MatchString(c.words[i-1]) && slices.ContainsFunc(c.words[:i], shellPattern().MatchString)
}

var (
	scriptFlagPattern = lazyPattern(`^(?:-[a-z]*c|/[cCkK]|-[Cc]ommand)$`)
	shellPattern      = lazyPattern(`(?i)(?:^|[/\\])(?:(?:ba|da|z|k|a|fi|pw)?sh|cmd|powershell)(?:\.exe)?$`)
)
