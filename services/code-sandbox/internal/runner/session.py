import select, shutil, signal, subprocess, time, threading
threading.stack_size(256 << 10)
kernels, tasks = {}, {}

class Child:
    """A process group whose output is kept, up to a limit."""

    def __init__(self, command, job, kernel=False):
        self.limit, self.status, self.lock = job["output"], "", threading.Lock()
        env, passed = dict(os.environ), ()
        if kernel:
            (theirs, ours), (answers, answering) = os.pipe(), os.pipe()
            passed, env["CHANNEL"] = (theirs, answering), f"{theirs} {answering}"
            self.requests, self.replies = open(ours, "wb"), open(answers, "rb")
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, pass_fds=passed, env=env, start_new_session=True)
        for fd in passed:
            os.close(fd)
        self.output = {self.process.stdout: b"", self.process.stderr: b""}
        for pipe in self.output:
            os.set_blocking(pipe.fileno(), False)
        threading.Thread(target=self.follow, daemon=True).start()
        if kernel:
            self.replies.readline()

    def follow(self):
        while select.select(list(self.output), [], []) and self.drain() and not self.status:
            pass

    def drain(self):
        alive = False
        with self.lock:
            for pipe in self.output:
                chunk = pipe.raw.read(1 << 20)
                alive = alive or chunk != b""
                self.output[pipe] += chunk or b""
                if len(self.output[pipe]) > self.limit:
                    self.output[pipe] = self.output[pipe][: self.limit]
                    self.kill("output_limit")
        return alive

    def kill(self, status):
        self.status = self.status or status
        try:
            os.killpg(self.process.pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
        self.process.wait()

    def outcome(self):
        code = self.process.poll()
        self.drain()
        out, err = (text.decode(errors="replace") for text in self.output.values())
        return {"stdout": out, "stderr": err, "exit": 128 - code if code and code < 0 else code or 0, "status": self.status or ("running" if code is None else "")}

def code(job):
    key = job["command"][0]
    if key in kernels and (job.get("clear") or kernels[key].process.poll() is not None):
        kernels.pop(key).kill("stopped")
    if key not in kernels:
        kernels[key] = Child(job["command"], job, kernel=True)
    child = kernels[key]
    child.requests.write(json.dumps({**job, "keep": True}).encode() + b"\n")
    child.requests.flush()
    if not select.select([child.replies], [], [], job["timeout"])[0]:
        child.kill("timeout")
    line = b"" if child.status else child.replies.readline()
    if not line:
        child.process.wait()
    end = child.outcome()
    child.output = dict.fromkeys(child.output, b"")
    return {**end, "status": child.status, **json.loads(line or "{}")}

def command(job):
    child = Child(job["command"], job)
    try:
        child.process.wait(job["timeout"])
    except subprocess.TimeoutExpired:
        child.kill("timeout")
    return child.outcome()

def start(job):
    tasks[job["task"]] = Child(job["command"], job)

def task(job):
    child = tasks[job["task"]]
    if job.get("clear") and child.process.poll() is None:
        child.kill("stopped")
    return child.outcome()

def write(job):
    put(job.get("files"))

def read(job):
    for name in job.get("paths", ()):
        if not stat.S_ISREG(os.lstat(name).st_mode):
            return {"refusal": f"{name} is not a regular file"}
    if sum(map(os.path.getsize, job.get("paths", ()))) > job["room"]:
        return {"refusal": "the files are larger than --max-file-bytes"}
    return {"files": [get(name) for name in job.get("paths", ())]}

def listing(job):
    entries = sorted(os.scandir(job["paths"][0]), key=lambda entry: entry.name)
    return {"entries": [{"name": e.name, "directory": e.is_dir(follow_symlinks=False), "size": e.stat(follow_symlinks=False).st_size} for e in entries]}

def remove(job):
    for name in job.get("paths", ()):
        (shutil.rmtree if stat.S_ISDIR(os.lstat(name).st_mode) else os.remove)(name)

reply({})
for line in requests:
    job = json.loads(line)
    try:
        end = globals()[job["op"]](job) or {}
    except KeyError:
        end = {"missing": "TASK_NOT_FOUND", "refusal": "the session has no such task"}
    except FileNotFoundError as error:
        end = {"missing": "FILE_NOT_FOUND", "refusal": str(error)}
    except (OSError, MemoryError, RuntimeError, ValueError) as error:
        end = {"refusal": f"{limit_of(error)} {error}".strip()}
    reply({**end, "done": True})
