// The conformance suite's servers would listen on every interface.
const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  // Given a host, listen binds later, but the suite reads the port at once. Only a handle is bound at once.
  const handle = require("node:net")._createServerHandle("127.0.0.1", port, 4);
  return listen.call(this, handle, ...rest.filter((argument) => typeof argument === "function"));
};
