(() => {
  const fs = require("fs"), path = require("path"), vm = require("vm"), util = require("util");
  const [requests, replies] = (process.env.CHANNEL ?? "3 4").split(" ").map(Number);
  const reply = (message) => fs.writeFileSync(replies, JSON.stringify(message) + "\n");
  for (const stream of [process.stdout, process.stderr]) stream._handle?.setBlocking?.(true);
  globalThis.require = require("module").createRequire("/sandbox/main.js");
  globalThis.module = { exports: (globalThis.exports = {}) };
  let job, before, end;

  function next() {
    const chunks = [];
    while (chunks.at(-1)?.at(-1) !== 10) {
      const chunk = Buffer.allocUnsafe(65536), size = fs.readSync(requests, chunk);
      if (!size) process.exit();
      chunks.push(chunk.subarray(0, size));
    }
    return JSON.parse(Buffer.concat(chunks));
  }
  function snapshot(folder = "/sandbox", found = new Map()) {
    for (const name of fs.readdirSync(folder)) {
      const file = `${folder}/${name}`, info = fs.lstatSync(file);
      if (info.isDirectory()) snapshot(file, found);
      else if (info.isFile()) found.set(file, info);
    }
    return found;
  }
  function finish(exit) {
    const made = [...snapshot()].filter(([file, info]) => before?.get(file)?.mtimeMs !== info.mtimeMs || before.get(file).size !== info.size);
    if (made.reduce((sum, [, info]) => sum + info.size, 0) > job.room) end.status ||= "output_limit";
    else end.files = made.map(([file]) => ({ name: path.relative("/sandbox", file), content: fs.readFileSync(file, "base64") }));
    reply({ ...end, exit, done: true });
  }
  function report(error) {
    console.error(error);
    end.status = { ENOSPC: "disk_limit", EAGAIN: "process_limit", ENOMEM: "memory_limit" }[error?.code] ?? (/allocation failed/.test(error?.message) ? "memory_limit" : "");
    if (!job.keep) process.exit(1);
  }
  async function load() {
    let script;
    try {
      script = new vm.Script(job.source, { filename: "main.js", importModuleDynamically: vm.constants?.USE_MAIN_CONTEXT_DEFAULT_LOADER });
    } catch {
      // Imports, exports and a top-level await need a module.
      const file = `/tmp/main${process.hrtime.bigint()}.mjs`;
      fs.writeFileSync(file, job.source + '\nexport const __main = typeof main === "function" ? main : undefined;');
      return (await import(file)).__main;
    }
    const last = script.runInThisContext();
    if (job.keep && (await last) !== undefined) console.log(util.inspect(await last));
    return vm.runInThisContext('typeof main === "function" ? main : module.exports.main');
  }
  async function run() {
    for (const file of job.files ?? []) {
      fs.mkdirSync(path.dirname("/sandbox/" + file.name), { recursive: true });
      fs.writeFileSync("/sandbox/" + file.name, file.content ?? "", "base64");
    }
    before = snapshot();
    const main = await load();
    if (job.keep || typeof main !== "function") return;
    reply({ main: true });
    process.exitCode = 13; // Stands if main's promise never settles.
    end.value = JSON.stringify(await main(JSON.parse(job.inputs || "{}"))) ?? "null";
    if (process.exitCode === 13) process.exitCode = 0;
  }
  process.on("uncaughtException", report);
  reply({});
  (async () => {
    do {
      [job, end] = [next(), {}];
      if (!job.keep) process.on("exit", finish);
      const exit = await run().then(() => 0, (error) => (report(error), 1));
      if (job.keep) finish(exit);
    } while (job.keep);
  })();
})();
