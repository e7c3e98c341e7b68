def plain(value):
    for method in ("tolist", "isoformat", "to_dict"):
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"main returned a {type(value).__name__}, which is not JSON")

def run(job, scope):
    import _ast
    tree = compile(job["source"], "main.py", "exec", _ast.PyCF_ONLY_AST)
    last = tree.body.pop() if job.get("keep") and tree.body and isinstance(tree.body[-1], _ast.Expr) else None
    exec(compile(tree, "main.py", "exec"), scope)
    if last:
        sys.displayhook(eval(compile(_ast.Expression(last.value), "main.py", "eval"), scope))
    if job.get("keep") or not callable(scope.get("main")):
        return {}
    reply({"main": True})
    value = scope["main"](**json.loads(job.get("inputs") or "{}"))
    if hasattr(value, "__await__"):
        import asyncio
        value = asyncio.run(value)
    return {"value": json.dumps(value, default=plain, allow_nan=False)}

def serve():
    import _ast, atexit
    module = sys.modules["__main__"] = type(sys)("__main__")
    sys.path[:0] = ["/deps"]
    sys.path.append("/sandbox")
    pid = os.getpid()
    reply({})
    for line in requests:
        job, before = json.loads(line), {}
        try:
            put(job.get("files"))
            before = snapshot()
            end = run(job, module.__dict__)
        except SystemExit as stop:
            if stop.code is not None and not isinstance(stop.code, int):
                print(stop.code, file=sys.stderr)
            end = {"exit": stop.code & 255 if isinstance(stop.code, int) else int(stop.code is not None)}
        except BaseException as error:
            import linecache, traceback
            linecache.cache["main.py"] = (0, None, job["source"].splitlines(True), "main.py")
            frames = error.__traceback__
            while frames and frames.tb_frame.f_code.co_filename == "<string>":
                frames = frames.tb_next
            traceback.print_exception(type(error), error, frames)
            end = {"exit": 1, "status": limit_of(error)}
        if os.getpid() != pid:
            os._exit(end.get("exit", 0))
        if not job.get("keep"):
            if "threading" in sys.modules:
                sys.modules["threading"]._shutdown()
            atexit._run_exitfuncs()
            for value in list(module.__dict__.values()):
                if isinstance(value, sys.modules["io"].IOBase) and not value.closed and not end.get("status"):
                    value.flush()
        reply({**changed(before, job["room"]), **{k: v for k, v in end.items() if v}, "done": True})
        if not job.get("keep"):
            os._exit(end.get("exit", 0))

serve()
