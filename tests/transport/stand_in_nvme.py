"""Takes the passthrough options of one nvme-cli version and prints as it does. It opens no device.

`scene.json` beside the program holds the version and the drive's answer; `sent.json` gets the command.
"""

import getopt
import json
import os
import sys
import time

home = os.path.dirname(sys.argv[0])
with open(f"{home}/scene.json") as file:
    scene = json.load(file)
version = tuple(map(int, scene["version"].split("-")[0].split(".")))


def fail(message, code=1):
    print(message, file=sys.stderr)
    sys.exit(code)


if sys.argv[1] == "--version":
    print(f"nvme version {scene['version']} (git {scene['version']})")
    sys.exit()

known = ["opcode=", "namespace-id=", "data-len=", "input-file=", "timeout=", "read", "write", "raw-binary"]
known += [f"cdw{n}=" for n in range(10, 16)]
known += ["no-retries"] * (version >= (2, 15))
known += ["verbose", "output-format=", "no-ioctl-probing"] * (version >= (3, 0))
pairs, (subcommand, node) = getopt.gnu_getopt(sys.argv[1:], "", known)
options = {name.removeprefix("--"): value for name, value in pairs}
if version >= (3, 0) and not os.path.basename(node).startswith("nvme"):
    fail(f"{node}: Invalid argument")
if "data-len" in options and not options.keys() & {"read", "write"}:
    fail("data direction not given")

payload = b""
if "write" in options:
    with open(options["input-file"], "rb") as file:
        payload = file.read()
with open(f"{home}/sent.json", "w") as file:
    sent = {"subcommand": subcommand, "node": os.path.realpath(node), "payload": payload.hex()}
    json.dump(sent | options, file)

time.sleep(scene.get("sleep_s", 0))
if "exit" in scene:
    sys.exit(scene["exit"])
if "errno" in scene:
    fail(f"passthru: {os.strerror(scene['errno'])}", scene["errno"] if version < (2, 0) else 1)
if "status" in scene:
    words = "INVALID_FIELD: A reserved value" if version < (2, 0) else "Invalid Field (see 1): Reserved"
    fail(f"NVMe status: {words}({scene['status']:#x})", 22 if version < (2, 0) else 1)

kind = "Admin" if subcommand == "admin-passthru" else "IO"
success = f"{kind} Command Vendor Specific is Success and result: 0x"
if version < (3, 0):
    stream = sys.stdout if version == (2, 5) else sys.stderr
    print(f"{success}{scene.get('result', 0):08x}", file=stream, flush=True)
elif "verbose" in options:
    print(f"{success}{scene.get('result', 0):x}", flush=True)

if "read" in options:
    data = bytes.fromhex(scene["data"])
    if "input-file" in options and version >= (2, 0):
        with open(options["input-file"], "wb") as file:
            file.write(data)
    else:
        sys.stdout.buffer.write(data if "raw-binary" in options else data.hex(" ").encode())
