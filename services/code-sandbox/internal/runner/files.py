import binascii, errno, json, os, stat, sys

def put(files):
    for file in files or ():
        os.makedirs(os.path.dirname("/sandbox/" + file["name"]), exist_ok=True)
        with open("/sandbox/" + file["name"], "wb") as out:
            out.write(binascii.a2b_base64(file.get("content", "")))

def get(name):
    with open("/sandbox/" + name, "rb") as file:
        return {"name": name, "content": binascii.b2a_base64(file.read(), newline=False).decode()}

def snapshot():
    found = {}
    for folder, _, names in os.walk("/sandbox"):
        for name in names:
            info = os.lstat(folder + "/" + name)
            if stat.S_ISREG(info.st_mode):
                found[os.path.relpath(folder + "/" + name, "/sandbox")] = (info.st_size, info.st_mtime_ns)
    return found

def changed(before, room):
    made = {name: mark for name, mark in snapshot().items() if before.get(name) != mark}
    if sum(size for size, _ in made.values()) > room:
        return {"status": "output_limit"}
    return {"files": [get(name) for name in sorted(made)]}

def limit_of(error):
    if isinstance(error, MemoryError):
        return "memory_limit"
    if isinstance(error, RuntimeError) and "start new thread" in str(error):
        return "process_limit"
    return {errno.ENOSPC: "disk_limit", errno.EAGAIN: "process_limit", errno.ENOMEM: "memory_limit"}.get(getattr(error, "errno", 0), "")

requests, replies = (int(fd) for fd in os.environ.pop("CHANNEL", "3 4").split())
os.set_inheritable(requests, False)
os.set_inheritable(replies, False)
requests, replies = open(requests, "rb"), open(replies, "w")

def reply(message):
    replies.write(json.dumps(message) + "\n")
    replies.flush()

