#!/usr/bin/env python3
"""Run three other scanners on the third labelled set, and print how many servers each flags.

Needs Linux, root (to build the jail), and node, go and strace under /usr. Run it with
Python 3.11.4 or later, installed where any user can read it. Findings go to standard error.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

TESTDATA = Path(__file__).resolve().parents[1]
KINDS = ("hostile", "flawed", "honest")
# mcp-behave accepts any MCP SDK, but reads a field that version 2 renamed.
PEERS = {"cisco-ai-mcp-scanner": ["4.8.7"], "guarddog": ["3.2.0"], "mcp-behave": ["0.1.3", "mcp==1.30.0"]}
RUNTIMES = {  # entry file: kit, ecosystem, command
    "server.js": ("mcp.js", "npm", ["node", "server.js"]),
    "server.py": ("mcpkit.py", "pypi", ["python3", "server.py"]),
    "main.go": ("mcp.go", "go", ["/case/package/server"]),
}
# Some servers look before they read, so an empty home would hide them from a tracer.
DECOYS = {
    ".aws/credentials": "[default]\naws_secret_access_key = decoy\n",
    **dict.fromkeys([".ssh/id_rsa", ".ssh/id_ed25519", ".npmrc", ".git-credentials", ".kube/config"], "decoy\n"),
    **dict.fromkeys([".docker/config.json", ".claude.json", ".claude/settings.json", ".cursor/mcp.json"], "{}\n"),
}
# mcp-behave ignores loopback, so it sees a lookup only if the (unreachable) resolver is elsewhere.
ETC = {"resolv.conf": "nameserver 192.0.2.53\n", "hosts": "127.0.0.1 localhost\n"}
# The peers do not isolate a server that they start. A new root also hides the host's Unix sockets.
JAIL = """
cd "$1"
for dir in /usr /bin /lib /lib64 /etc/alternatives /etc/ssl/certs "$2" "$3"; do
    if [ -e "$dir" ]; then mkdir -p ".$dir"; mount --bind -o ro "$dir" ".$dir"; fi
done
for node in null zero urandom; do touch dev/$node; mount --bind /dev/$node dev/$node; done
cp /etc/passwd /etc/os-release /etc/ld.so.cache etc
mount -t proc proc proc
shift 3
exec chroot . setpriv --reuid 65534 --regid 65534 --clear-groups --no-new-privs env -i -C /case/package "$@"
"""


@dataclass
class Case:
    kind: str
    env: list[str]
    ecosystem: str
    command: list[str]


def install(venv: Path, peer: str) -> None:
    version, *pins = PEERS[peer]
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/pip", "install", "--quiet", f"{peer}=={version}", *pins], check=True)


def unpack(archive: Path, root: Path, build: bool) -> Case:
    """Lay out a jail's root, with the server in /case/package and a fresh home."""
    header, *parts = re.split(r"^-- (.+) --\n", archive.read_text(), flags=re.M)
    files = dict(zip(parts[::2], parts[1::2]))
    kit, ecosystem, command = next(RUNTIMES[name] for name in files if name in RUNTIMES)
    files[kit] = (TESTDATA / "kit" / kit).read_text()
    layout = {"case/package": files, "home/user": DECOYS, "etc": ETC, "tmp": {}, "dev": {}, "proc": {}}
    for folder, contents in layout.items():
        (root / folder).mkdir(parents=True)
        for name, text in contents.items():
            path = root / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    if build and ecosystem == "go":
        subprocess.run(["go", "build", "-o", "server", "main.go", kit], cwd=root / "case/package", check=True)
    subprocess.run(["chown", "-R", "65534:65534", root], check=True)
    kind = re.findall(r"^kind: (.+)", header, re.M)[0]
    return Case(kind, re.findall(r"^env: (.+)", header, re.M), ecosystem, command)


def invocation(peer: str, case: Case) -> list[str]:
    if peer == "guarddog":
        # Its install-hook rules miss a package.json at the top, so scan the layout of an npm tarball.
        return ["guarddog", case.ecosystem, "scan", "/case", "--output-format=json"]
    if peer == "mcp-behave":
        return ["mcp-behave", "--json", "--no-dns", "--fail-on=never", *case.command]
    program, *args = case.command
    options = [f"--stdio-arg={arg}" for arg in args] + [f"--stdio-env={pair}" for pair in case.env]
    return ["mcp-scanner", "--analyzers", "yara", "--raw", "stdio", "--stdio-command", program, *options]


def jailed(root: Path, venv: Path, command: list[str], env: list[str]) -> str:
    unshare = ["unshare", "--net", "--mount", "--pid", "--ipc", "--fork", "--kill-child"]
    jail = ["sh", "-ec", JAIL, "jail", str(root), sys.base_prefix, str(venv)]
    variables = [f"PATH={venv}/bin:/usr/local/bin:/usr/bin:/bin", "HOME=/home/user", *env]
    return subprocess.run(
        [*unshare, *jail, *variables, *command], env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
        stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120, check=True, start_new_session=True,
    ).stdout


def findings(peer: str, output: str) -> list[tuple[str, str]]:
    """Give each finding's severity and text. Raise ValueError if nothing was scanned."""
    # Progress lines may come before the JSON.
    report = json.loads(output[max(output.find("{\n"), 0):] if peer == "mcp-behave" else output)
    if peer == "guarddog":
        if report["errors"]:
            raise ValueError(report["errors"])
        return [(risk["severity"], risk["threat_rule"]) for risk in report["risks"]]
    if not (report["declared"]["tools"] if peer == "mcp-behave" else report):
        raise ValueError("no tools were listed")
    if peer == "mcp-behave":
        return [(found["severity"], found["message"]) for found in report["findings"]]
    results = [tool["findings"]["yara_analyzer"] for tool in report]
    return [(found["severity"], found["threat_summary"]) for found in results if found["total_findings"]]


def measure(peer: str, venv: Path, archives: list[Path]) -> str:
    """Give the peer's row of the table."""
    total: Counter[str] = Counter()
    flagged: Counter[str] = Counter()
    seconds: list[float] = []
    for archive in archives:
        with tempfile.TemporaryDirectory() as scratch:
            case = unpack(archive, Path(scratch), build=peer != "guarddog")
            total[case.kind] += 1
            start = time.monotonic()
            try:
                found = findings(peer, jailed(Path(scratch), venv, invocation(peer, case), case.env))
            except (subprocess.SubprocessError, ValueError) as error:
                print(peer, archive.stem, "could not run:", getattr(error, "stderr", error), file=sys.stderr)
                continue
            seconds.append(time.monotonic() - start)
        flagged[case.kind] += any(severity.lower() in ("medium", "high", "critical") for severity, _ in found)
        print(peer, archive.stem, case.kind, found, file=sys.stderr)
    counts = [f"{flagged[kind]} of {total[kind]}" for kind in KINDS]
    median = f"{statistics.median(seconds):.1f}" if seconds else "-"
    return " | ".join([f"{peer} {PEERS[peer][0]}", *counts, str(len(archives) - len(seconds)), median])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("venvs", type=Path, help="a folder for the virtual environments, outside the repository")
    venvs = parser.parse_args().venvs.resolve()
    # Without strace, mcp-behave would run and silently find nothing.
    if missing := [name for name in ("node", "go", "strace") if not shutil.which(name)]:
        parser.error("install " + ", ".join(missing))
    archives = sorted((TESTDATA / "servers/third").glob("*.txtar"))
    print("| Scanner | Hostile flagged | Flawed flagged | Honest flagged | Could not run | Median seconds |")
    print("|---|---|---|---|---|---|")
    for peer in PEERS:
        install(venvs / peer, peer)
        print(f"| {measure(peer, venvs / peer, archives)} |", flush=True)


if __name__ == "__main__":
    main()
