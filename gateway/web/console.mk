# The console's part of the Makefile. Its built files are committed, so `make build` and `make test` need none of this.

CONSOLE_NPM := PATH="$(CURDIR)/.cache/node/bin:$$PATH" npm --prefix gateway/web
CONSOLE_MODULES := gateway/web/node_modules/.package-lock.json

.PHONY: console console-node console-types lint-console test-console

console-node:
	@scripts/setup-servers.sh node

# npm would empty the folder that a link leads to, which other checkouts may share.
$(CONSOLE_MODULES): gateway/web/package-lock.json | console-node
	test -L gateway/web/node_modules || { $(CONSOLE_NPM) ci --ignore-scripts --no-audit --no-fund && touch $@; }

# Rewrites gateway/web/dist, which the binary embeds.
console: $(CONSOLE_MODULES)
	$(CONSOLE_NPM) run --silent build

console-types: $(CONSOLE_MODULES)
	$(CONSOLE_NPM) run --silent types

lint-console: $(CONSOLE_MODULES)
	$(CONSOLE_NPM) run --silent lint

# Chromium gets the console from the binary, and so tests what was last built.
test-console: build $(CONSOLE_MODULES)
	scripts/setup-servers.sh chromium
	$(CONSOLE_NPM) run --silent test
	$(CONSOLE_NPM) run --silent test:browser
