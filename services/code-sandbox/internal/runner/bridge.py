# Carries connections from the sandbox's own loopback to the proxy's socket, and runs the command in its arguments.
import os, select, socket, sys, threading

def carry(inner):
    with inner, socket.socket(socket.AF_UNIX) as outer:
        try:
            outer.connect("/run/proxy")
            while True:
                for side in select.select([inner, outer], [], [])[0]:
                    data = side.recv(65536)
                    if not data:
                        return
                    (outer if side is inner else inner).sendall(data)
        except OSError:
            pass

listener = socket.create_server(("127.0.0.1", 3128))
if os.fork():
    os.execv(sys.argv[1], sys.argv[1:])
for fd in (1, 2, 3, 4):
    os.close(fd)
threading.stack_size(256 << 10)
while True:
    threading.Thread(target=carry, args=(listener.accept()[0],), daemon=True).start()
