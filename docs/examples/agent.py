import json, os, socket, sys, time
sock = socket.socket(socket.AF_UNIX)
sock.connect(os.environ.get("PMUD_SOCKET") or "/run/pmud/pmud.sock")
def call(method, replies=sock.makefile("rb"), **params):
    sock.sendall(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n")
    reply = json.loads(replies.readline())
    return reply["result"] if "result" in reply else sys.exit(reply["error"]["message"])
session = call("session.open", events=["page-faults"])["session"]
time.sleep(1)
print(call("session.read", session=session)["counters"]["page-faults"]["value"], "page faults")
