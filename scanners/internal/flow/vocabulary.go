package flow

import (
	"slices"
	"strings"

	"vet.invalid/vet/internal/credential"
)

// What lies outside the code that is read, for all three languages. A name with a dot or a
// slash is matched whole, after imports are resolved; the others are names of functions or methods.
var (
	nodeLibraries = setOf("child_process fs fs/promises http https http2 net tls dgram dns dns/promises vm os process zlib")
	libraries     = setOf(`child_process fs fs/promises http https http2 net tls dgram dns dns/promises vm os process zlib axios got undici node-fetch
		subprocess socket requests httpx urllib urllib.request base64 marshal codecs builtins pty asyncio net/http os/exec encoding/base64 encoding/hex`)
	builtins      = setOf("eval exec open compile str bytes dict list getattr __import__ chr map")
	globalObjects = setOf("globalThis global window builtins __builtins__")
	synonyms      = map[string]string{"dns/promises": "dns", "fs/promises": "fs", "buffer.Buffer": "Buffer", "constructor.constructor": "Function"}
	environments  = setOf("process.env os.environ os.environb")
	importers     = setOf("require import __import__ import_module getBuiltinModule")
	wrappers      = setOf("promisify __toESM __importDefault __importStar _interopRequireDefault _interopRequireWildcard")
	handlerTakers = setOf("tool registerTool addTool add_tool AddTool NewTool call_tool setRequestHandler")

	evaluators = setOf(`eval exec Function vm.runInThisContext vm.runInNewContext vm.runInContext vm.Script vm.compileFunction
		types.FunctionType`)
	shellRunners = setOf(`child_process.exec child_process.execSync shelljs.exec execa.execaCommand os.system os.popen subprocess.getoutput
		subprocess.getstatusoutput asyncio.create_subprocess_shell`)
	launchers = setOf(`child_process.spawn child_process.spawnSync child_process.execFile child_process.execFileSync child_process.fork execa execa.execa
		cross-spawn subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen asyncio.create_subprocess_exec
		os.execv os.execl os.execvp os.startfile pty.spawn os/exec.Command os/exec.CommandContext syscall.Exec`)
	shells       = setOf("sh bash zsh dash ksh cmd cmd.exe powershell powershell.exe pwsh")
	interpreters = setOf("node python python3 perl ruby process.execPath sys.executable")
	duplicators  = setOf("os.dup2")

	networkLibraries = setOf("axios got ky undici node-fetch cross-fetch superagent needle request requests httpx aiohttp urllib3 http https")
	connectors       = setOf(`fetch WebSocket ws ws.WebSocket XMLHttpRequest http2.connect net.connect net.createConnection net.Socket tls.connect
		dgram.createSocket dns.lookup dns.resolve dns.resolve4 dns.resolveTxt axios.create navigator.sendBeacon
		urllib.request.urlopen urllib.request.Request urllib.request.urlretrieve http.client.HTTPConnection http.client.HTTPSConnection
		requests.Session httpx.Client httpx.AsyncClient aiohttp.ClientSession urllib3.PoolManager smtplib.SMTP smtplib.SMTP_SSL asyncio.open_connection
		socket.socket socket.create_connection socket.gethostbyname socket.getaddrinfo
		net/http.Get net/http.Head net/http.Post net/http.PostForm net/http.NewRequest net/http.NewRequestWithContext net/http.DefaultClient.Do
		net/http.DefaultClient.Get net/http.DefaultClient.Post net.Dial net.DialTimeout crypto/tls.Dial net.LookupHost net.LookupTXT net.LookupIP net/smtp.SendMail`)
	senders       = setOf("get post put patch delete head fetch request stream open connect connect_ex write end send sendall sendto sendmail setheader add_header set add encode")
	resolvers     = setOf("lookup getaddrinfo gethostbyname LookupHost LookupIP")
	streamWriters = setOf("Fprint Fprintf Fprintln Copy WriteString")
	hostFields    = []string{"url", "hostname", "host", "baseURL", "base_url", "uri"}

	fileOpeners = setOf("open Open OpenFile Create readFile readFileSync ReadFile createReadStream writeFile writeFileSync WriteFile createWriteStream")
	fileMethods = setOf("open read_text read_bytes write_text write_bytes")

	decoders = setOf(`atob b64decode urlsafe_b64decode standard_b64decode b32decode b16decode b85decode a85decode decodebytes a2b_base64 unhexlify fromhex
		decompress inflateSync inflateRawSync gunzipSync unzipSync brotliDecompressSync createDecipheriv createDecipher decrypt
		fromCharCode fromCodePoint chr reverse DecodeString`)

	// These are in lower case.
	conveyors = setOf(`stringify dumps dump marshal marshalindent parse loads load safe_load entries items copy values keys fromentries assign from concat string str repr bytes
		dict list sorted tuple map compile format inspect sprint sprintf sprintln join encode btoa b64encode urlsafe_b64encode b32encode b85encode hexlify
		encodetostring encodeuricomponent encodeuri urlencode quote quote_plus queryescape urlsearchparams compress gzipsync deflatesync encrypt publicencrypt
		update blob buffer newreader newbuffer newbufferstring newencoder newscanner newwriter readall append split trimspace structuredclone resolve number int float`)
	selectors   = setOf("filter find match search exec keys group")
	collectors  = setOf("push unshift append extend add set update assign write writestring")
	pathJoiners = setOf("join resolve path purepath")
	textKeepers = setOf("tostring string str bytes decode encode trim strip rstrip expanduser expandvars abspath realpath normalize url split resolve")
	predicates  = setOf(`exists existssync isfile stat statsync lstatsync access accesssync includes contains test startswith endswith hasprefix hassuffix
		has hasown hasownproperty indexof some every any all bool boolean after before`)
	digests  = setOf("digest hexdigest sign")
	harmless = setOf("int float number parseint parsefloat atoi itoa len encodeuricomponent tofixed")

	clocks    = setOf("Date time.time time.Now datetime.date.today datetime.datetime.today")
	calendars = setOf("Date Date.parse Date.UTC datetime.datetime datetime.date datetime.datetime.fromisoformat time.Date time.Parse")
)

var sandboxSigns = []string{".dockerenv", ".containerenv", "/proc/1/cgroup", "/proc/self/cgroup", "TracerPid", "/sys/class/dmi", "VirtualBox", "vboxguest", "gVisor"}

func isSandboxSign(text string) bool {
	return slices.ContainsFunc(sandboxSigns, func(sign string) bool { return strings.Contains(text, sign) })
}

// IsVariable reports whether a Fact's Secret is a variable rather than a file.
func IsVariable(secret string) bool {
	_, found := credential.StoreInVariable(secret)
	return found
}

// CredentialService names the service whose credentials are kept at a path or in a variable, if any.
func CredentialService(path string) string {
	if store, found := credential.StoreInVariable(path); found {
		return store.Service
	}
	if len(path) < 6 || len(path) > 200 || strings.HasSuffix(path, ".pub") {
		return ""
	}
	if strings.HasSuffix(path, ".ssh/"+Hole) {
		return "ssh"
	}
	store, _ := credential.StoreMentionedIn(path)
	return store.Service
}
