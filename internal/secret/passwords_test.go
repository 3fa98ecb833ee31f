package secret

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"mcpbudget/internal/launch"
)

// Words are parted by |, and each password stands between « and ».
var commandsWithPasswords = []string{
	"mysql|-p«secret»|shop",
	"mysql|-p«1234»",
	"server|-uroot|-p«letmein»",
	"server|-p«letmein»|-u|root",
	"server|-p«sup3rsecretpw»",
	"server|-p«MyOwnWord»",
	"server|-p|«Hunter22»",
	"server|--username=ann|-p|«two words»",
	"npx|-y|-p|mongo-tools|mongosh|-u|ann|-p|«letmein»|--port|27017",
	"docker|exec|-i|db|mariadb|-P|3306|-p«a&b;c d»",
	"docker|login|-p|«letmein»",
	"sshpass|-p|«letmein»|ssh|-p|22|ann@host",
	"sqlcmd|-S|db|-P|«letmein»",
	"server|-Usa|-P«letmein»",
	"redis-cli|-p|6379|-a|«1234»",
	"redis-server|--requirepass|«letmein»|--masterauth|«another»",
	"ldapsearch|-w|«letmein»",
	"curl|-u|ann:«1234567»|-uann:«letmein»|--proxy-user|ann:«a b»",
	"smbclient|-U|ann%«letmein»",
	"sqlplus|scott/«tiger»@orcl",
	"server|--connect=scott/«t!g@er»@//db:1521/orcl",
	`server|c##app/«"two words"»@(DESCRIPTION=(HOST=db))`,
	"server|scott/«tiger»@10.0.0.1:1521/XE",
	"server|jdbc:oracle:thin:scott/«tiger»@db:1521:orcl",
	"server|Server=db;User Id=sa;Password=«Tr0ub&tail=9,x y»;Encrypt=true",
	"server|Server=db; Password = «two words»",
	"server|Password=«a;tail»;Data Source=db",
	`server|Server=db;Password="«a;b=c""tail»";Port=1`,
	"server|Server=db;Password='«a;b=c''tail»'",
	`server|Server=db;Password=«it's/a"tail\»;Port=1`,
	"server|Driver={ODBC Driver 18};UID=sa;PWD={«a;b=}}tail»};Encrypt=no",
	"server|DSN=«shop»;PWD=«/letmein»",
	"server|jdbc:sqlserver://db:1433;user=sa;password={«a;tail»};encrypt=true",
	"server|jdbc:db2://db:50000/«shop:password=a&tail»;",
	"server|jdbc:mysql://db/shop?password=«Tr0ub&tail»",
	`server|host=db password='«a b\'tail»' user=ann`,
	`server|host=db password = «a,b;c&d\ tail» user=ann`,
	"server|cache:6380,password=«a+b/c=»,ssl=True",
	"server|DBPASS=«a[{tail»",
	"server|app:«two words»@tcp(db)/shop",
	"server|app:«p@ss/tail»@/shop",
	"server|app:«letmein»@account/shop",
	"server|mongodb+srv://app:«pa?ss'tail»@db/shop",
	"server|mongodb://app:«let#mein»@a:27017,b:27017/shop",
	"server|-uroot|-p«1234»",
	"server|-uroot|-p«ass123»",
	"server|--password|«/letmein»|/password:«a&tail»|PWD=«another»",
	"sqlplus|-S|scott/«tiger»|system/«letmein»@main",
	"server|Jet OLEDB:Database Password=«a tail»;Provider=Jet",
	`server|{"connection":"Server=db;Password=«a tail»","args":["-uroot","-p«letmein»"]}`,
	"sh|-c|mysql -uroot -p«letmein» && run -port 1",
	`bash|-lc|exec server "Server=db;Password=«a&b tail»;" --all`,
	"sh|-c|redis-cli -a '«two words»' ping; run this",
	"sh|-c|Server=db;Password=«letmein» run this;",
}

func splitMarked(line string) (words, masked, passwords []string) {
	var plain, hidden strings.Builder
	for part := range strings.SplitSeq(line, "»") {
		before, password, marked := strings.Cut(part, "«")
		plain.WriteString(before + password)
		hidden.WriteString(before)
		if marked {
			hidden.WriteString(Mask)
			passwords = append(passwords, password)
		}
	}
	return strings.Split(plain.String(), "|"), strings.Split(hidden.String(), "|"), passwords
}

func TestPasswordsOfDatabasesAndDrivers(t *testing.T) {
	for _, line := range commandsWithPasswords {
		words, want, passwords := splitMarked(line)
		if got := Args(words); strings.Join(got, "|") != strings.Join(want, "|") {
			t.Errorf("got %q\nwant %q", got, want)
		}
		masker := Of(launch.Spec{Command: words[0], Args: words[1:]})
		asJSON, _ := json.Marshal(words[1:])
		for _, echo := range []string{"bad arguments: " + strings.Join(words[1:], " "), string(asJSON), fmt.Sprintf("%q", words)} {
			got := masker.Text(echo)
			for _, password := range append(passwords, "tail") {
				if len(password) >= shortestSecret && password != "shop" && strings.Contains(got, password) {
					t.Errorf("%s shows %s", got, password)
				}
			}
		}
	}
}

func TestOrdinaryArgumentsStay(t *testing.T) {
	for _, line := range []string{
		"server|-p|8080|-p8080|-port|8080|-port=8080|-path|data|-pollInterval|5s|-pedantic|-pkcs11|-p2p",
		"mysql-server|-user|root|-port|3306|-profile|dev|-protocol=tcp|-p|3306|-p",
		"psql|-U|ann|-p|5432|-w|shop",
		"docker|run|-u|node|-p|8080:80|-p|127.0.0.1:${PORT}:80/tcp|-p3306:3306|-P|mysql|-w|/app",
		"docker|run|-a|stdout|-u|1000:1000|redis|mcp/server@sha256:abc",
		"docker|compose|-p|Shop2024|run|server",
		"npx|-y|-p|mongodb-mcp-server|server|-u|ann",
		"uvx|-p|3.12|--from|owner/repo@main|server",
		"python|-u|server.py|-p|project",
		"npx|@scope/server@latest|owner/repo@v1.2.3|github:owner/repo@fix|npm:server@next|jsr:@scope/server@1",
		"go|run|example.test/owner/server@feature|git@host.test:owner/repo.git|ann@host.test",
		"server|-a|localhost:8080|-u|http://host.test:8080|-P|prod|-p|./project|--bypass|cache|PWD=/srv",
		"server|Server=db;User Id=sa;Password=${DB_PASSWORD};Encrypt=true|-uroot|-p${DB_PASSWORD}|scott/${PASSWORD}@orcl",
		"server|jdbc:oracle:thin:@//db:1521/orcl",
		`sh|-c|mysql -p"$(pass show db)" && PASSWORD=$(fetch it) run`,
	} {
		if got := strings.Join(Args(strings.Split(line, "|")), "|"); got != line {
			t.Errorf("got %s\nwant %s", got, line)
		}
	}
}

func TestPasswordsInTextOfUnknownServers(t *testing.T) {
	for _, line := range []string{
		"failed: Server=db;Password=«Tr0ub&tail 9»;Port=1 after 3 tries",
		`{"error":"cannot open Server=db;Password=«a&tail»","code":1}`,
		"Command '['mysql', '-uroot', '-p«letmein»']' returned 1",
		"Command ['redis-cli', '-a', '«letmein»'] failed",
		"can't run mysql -uroot -p«letmein» now",
		"ORA-01017 for scott/«tiger»@orcl",
		"mkdir -p data failed; see node_modules/server@1.2.3/index.js:1",
	} {
		words, want, _ := splitMarked(line)
		if got := (Masker{}).Text(words[0]); got != want[0] {
			t.Errorf("got %s\nwant %s", got, want[0])
		}
	}
}

func TestPasswordIsHiddenAsTheDriverReadsIt(t *testing.T) {
	masker := Of(launch.Spec{
		Args:          []string{"-uroot", "-pabc"},
		Env:           []string{"CONNECTION=Driver={SQL};PWD={one}}two}"},
		HeadersHelper: "curl -u ann:letmein host",
	})
	if got := masker.Text("one}two, letmein, -pabc"); got != "***, ***, ***" {
		t.Errorf("got %s", got)
	}
	if got := Variable("DB_PASSWORD", "Tr0ub&tail 9"); got != Mask {
		t.Errorf("got %s", got)
	}
}

func TestAnyPasswordIsHiddenInEveryForm(t *testing.T) {
	const signs = `!#%&*+,-./:<>?@[]^_~'"{}() `
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var middle []byte
		for range 1 + random.IntN(4) {
			middle = append(middle, signs[random.IntN(len(signs))], 'Q')
		}
		password := "HEAD" + string(middle) + "TAIL"
		for _, arg := range []string{
			"-p" + password,
			"Server=db;Password=" + password + ";Port=1",
			"Driver={SQL};PWD={" + strings.ReplaceAll(password, "}", "}}") + "}",
			"host=db password='" + strings.ReplaceAll(password, "'", `\'`) + "'",
			"app:" + password + "@tcp(db)/shop",
			"postgres://app:" + password + "@db/shop",
		} {
			args := []string{"-uroot", arg}
			shown := Args(args)[1] + " " + Of(launch.Spec{Args: args}).Text("bad argument "+arg+" given")
			if strings.Contains(shown, "HEAD") || strings.Contains(shown, "TAIL") {
				t.Fatalf("%s is shown as %s", arg, shown)
			}
		}
	}
}
