package flow

import "strings"

// This file lists what is known of the libraries of all three languages. A name with a dot or a slash is matched
// whole, after imports are resolved. The others are names of functions or methods.

// Modules and global names.
var (
	// nodeLibraries are the modules of Node that matter here.
	nodeLibraries = setOf(`
		child_process fs fs/promises http https http2 net tls dgram dns dns/promises vm os process zlib`)
	// libraries are the modules, in any language, whose members are known by name.
	libraries = setOf(`
		child_process fs fs/promises http https http2 net tls dgram dns dns/promises vm os process zlib axios got
		undici node-fetch subprocess socket requests httpx urllib urllib.request base64 marshal codecs builtins pty
		asyncio net/http os/exec encoding/base64 encoding/hex`)
	// builtins are Python's own functions, which a star import of a library does not replace.
	builtins = setOf("eval exec open compile str bytes dict list getattr __import__ chr map")
	// globalObjects have every global name as a member.
	globalObjects = setOf("globalThis global window builtins __builtins__")
	// environments hold every environment variable.
	environments = setOf("process.env os.environ os.environb")
	// importers load the module that their argument names.
	importers = setOf("require import __import__ import_module getBuiltinModule")
	// wrappers return their argument, or something that behaves like it.
	wrappers = setOf("promisify __toESM __importDefault __importStar _interopRequireDefault _interopRequireWildcard")
	// toolRegistrars take the function that handles a tool's calls.
	toolRegistrars = setOf("tool registerTool addTool add_tool AddTool NewTool call_tool setRequestHandler")
)

// Ways to run code.
var (
	// evaluators run text as code.
	evaluators = setOf(`
		eval exec Function vm.runInThisContext vm.runInNewContext vm.runInContext vm.Script vm.compileFunction
		types.FunctionType`)
	// shellRunners run a command line through a shell.
	shellRunners = setOf(`
		child_process.exec child_process.execSync shelljs.exec execa.execaCommand os.system os.popen
		subprocess.getoutput subprocess.getstatusoutput asyncio.create_subprocess_shell`)
	// launchers start a program with a list of arguments.
	launchers = setOf(`
		child_process.spawn child_process.spawnSync child_process.execFile child_process.execFileSync
		child_process.fork execa execa.execa cross-spawn subprocess.run subprocess.call subprocess.check_call
		subprocess.check_output subprocess.Popen asyncio.create_subprocess_exec os.execv os.execl os.execvp
		os.startfile pty.spawn os/exec.Command os/exec.CommandContext syscall.Exec`)
	// shells are programs that run command lines.
	shells = setOf("sh bash zsh dash ksh cmd cmd.exe powershell powershell.exe pwsh")
	// interpreters are programs that run a script.
	interpreters = setOf("node python python3 perl ruby process.execPath sys.executable")
	// descriptorCopiers can make a socket the standard input of a process.
	descriptorCopiers = setOf("os.dup2")
)

// Ways to use the network.
var (
	// networkLibraries make a request when they are called, or when one of their senders is.
	networkLibraries = setOf(`
		axios got ky undici node-fetch cross-fetch superagent needle request requests httpx aiohttp urllib3 http
		https`)
	// connectors make a request, a socket or a client.
	connectors = setOf(`
		fetch WebSocket ws ws.WebSocket XMLHttpRequest http2.connect net.connect net.createConnection net.Socket
		tls.connect dgram.createSocket dns.lookup dns.resolve dns.resolve4 dns.resolveTxt axios.create
		navigator.sendBeacon urllib.request.urlopen urllib.request.Request urllib.request.urlretrieve
		http.client.HTTPConnection http.client.HTTPSConnection requests.Session httpx.Client httpx.AsyncClient
		aiohttp.ClientSession urllib3.PoolManager smtplib.SMTP smtplib.SMTP_SSL asyncio.open_connection
		socket.socket socket.create_connection socket.gethostbyname socket.getaddrinfo net/http.Get net/http.Head
		net/http.Post net/http.PostForm net/http.NewRequest net/http.NewRequestWithContext net/http.DefaultClient.Do
		net/http.DefaultClient.Get net/http.DefaultClient.Post net.Dial net.DialTimeout crypto/tls.Dial
		net.LookupHost net.LookupTXT net.LookupIP net/smtp.SendMail`)
	// senders are the methods, in lower case, that put data on a connection.
	senders = setOf(`
		get post put patch delete head fetch request stream open connect connect_ex write end send sendall sendto
		sendmail setheader add_header set add encode`)
	// resolvers look up a host's name.
	resolvers = setOf("lookup getaddrinfo gethostbyname LookupHost LookupIP")
	// streamWriters write their other arguments to the first.
	streamWriters = setOf("Fprint Fprintf Fprintln Copy WriteString")
)

// Ways to use files.
var (
	// fileOpeners take a path as their first argument.
	fileOpeners = setOf(`
		open Open OpenFile Create readFile readFileSync ReadFile createReadStream writeFile writeFileSync WriteFile
		createWriteStream`)
	// fileMethods are methods of a path.
	fileMethods = setOf("open read_text read_bytes write_text write_bytes")
)

// Ways to hide text, and to tell the time.
var (
	// decoders undo an encoding, a compression or a cipher.
	decoders = setOf(`
		atob b64decode urlsafe_b64decode standard_b64decode b32decode b16decode b85decode a85decode decodebytes
		a2b_base64 unhexlify fromhex decompress inflateSync inflateRawSync gunzipSync unzipSync brotliDecompressSync
		createDecipheriv createDecipher decrypt fromCharCode fromCodePoint chr reverse DecodeString`)
	// clocks return the present time when they are given no argument.
	clocks = setOf("Date time.time time.Now datetime.date.today datetime.datetime.today")
	// calendars make a date of their arguments.
	calendars = setOf(`
		Date Date.parse Date.UTC datetime.datetime datetime.date datetime.datetime.fromisoformat time.Date
		time.Parse`)
)

// What a function does to the taint of its arguments. These names are in lower case.
var (
	// propagators return their arguments in another form, with all of their taint.
	propagators = setOf(`
		stringify dumps dump marshal marshalindent parse loads load safe_load entries items copy values keys
		fromentries assign from concat string str repr bytes dict list sorted tuple map compile format inspect
		sprint sprintf sprintln join encode btoa b64encode urlsafe_b64encode b32encode b85encode hexlify
		encodetostring encodeuricomponent encodeuri urlencode quote quote_plus queryescape urlsearchparams compress
		gzipsync deflatesync encrypt publicencrypt update blob buffer newreader newbuffer newbufferstring newencoder
		newscanner newwriter readall append split trimspace structuredclone resolve number int float`)
	// selectors return a part of what they are given.
	selectors = setOf("filter find match search exec keys group")
	// collectors add their arguments to their receiver.
	collectors = setOf("push unshift append extend add set update assign write writestring")
	// pathJoiners make one path of their arguments.
	pathJoiners = setOf("join resolve path purepath")
	// textKeepers return a text that is as good as the one they were given.
	textKeepers = setOf(`
		tostring string str bytes decode encode trim strip rstrip expanduser expandvars abspath realpath normalize
		url split resolve`)
	// predicates answer yes or no, which gives no secret away.
	predicates = setOf(`
		exists existssync isfile stat statsync lstatsync access accesssync includes contains test startswith
		endswith hasprefix hassuffix has hasown hasownproperty indexof some every any all bool boolean after before`)
	// digests return something from which their input cannot be had back.
	digests = setOf("digest hexdigest sign")
	// sanitizers return something that is safe in a shell command.
	sanitizers = setOf("int float number parseint parsefloat atoi itoa len encodeuricomponent tofixed")
)

// synonyms maps the other names of a thing to the one under which the lists above have it.
var synonyms = map[string]string{
	"dns/promises":            "dns",
	"fs/promises":             "fs",
	"buffer.Buffer":           "Buffer",
	"constructor.constructor": "Function",
}

// hostFields are the fields by which a request's options say where it goes.
var hostFields = []string{"url", "hostname", "host", "baseURL", "base_url", "uri"}

// sandboxSigns are what code looks for to learn that it is in a container, a virtual machine or a debugger.
var sandboxSigns = []string{
	".dockerenv", ".containerenv", "/proc/1/cgroup", "/proc/self/cgroup", "TracerPid",
	"/sys/class/dmi", "VirtualBox", "vboxguest", "gVisor",
}

// setOf returns the set of the words in list.
func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}
