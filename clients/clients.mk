# The clients' part of the Makefile.

PYTHON_TOOLS := .cache/clients/python/bin
NPM := PATH="$(CURDIR)/.cache/node/bin:$$PATH" npm --prefix clients/typescript
NODE_MODULES := clients/typescript/node_modules/.package-lock.json
BASELINE := proto/baseline.binpb
PACKAGES ?= dist/packages

.PHONY: client-tools packages lint-python lint-typescript check-breaking baseline

client-tools:
	@scripts/setup-servers.sh clients

$(NODE_MODULES): clients/typescript/package-lock.json | client-tools
	$(NPM) ci --ignore-scripts --no-audit --no-fund
	@touch $@

# A wheel and an npm tarball, in the folder PACKAGES.
packages: client-tools $(NODE_MODULES)
	mkdir -p "$(PACKAGES)"
	cd clients/python && ../../$(PYTHON_TOOLS)/python -m hatchling build --target wheel --directory "$(abspath $(PACKAGES))"
	rm -rf clients/typescript/dist
	$(NPM) run --silent build
	$(NPM) pack ./clients/typescript --silent --pack-destination "$(abspath $(PACKAGES))"

lint-python: client-tools
	$(PYTHON_TOOLS)/ruff check
	$(PYTHON_TOOLS)/ruff format --check clients scripts/generate_clients.py
	$(PYTHON_TOOLS)/mypy --config-file clients/python/pyproject.toml clients/python/src clients/python/examples scripts/generate_clients.py

lint-typescript: $(NODE_MODULES)
	$(NPM) run --silent lint

# Fails if the protos no longer fit those who were built against the baseline.
check-breaking: bin/buf
	bin/buf breaking proto --against $(BASELINE) --exclude-imports

# Makes the protos as they stand the baseline.
baseline: bin/buf
	bin/buf build proto --exclude-source-info --output $(BASELINE)
