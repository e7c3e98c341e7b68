# Two images:
#   docker build --target minimal --tag headrace .           the binary and root certificates
#   docker build --target sandbox --tag headrace-sandbox .   also bubblewrap, Python and Node.js
# --build-arg VERSION=v1.2.3 sets what `headrace version` prints.

FROM --platform=$BUILDPLATFORM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN --mount=type=cache,target=/go/pkg/mod go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    GOOS=$TARGETOS GOARCH=$TARGETARCH VERSION=$VERSION scripts/build-release.sh /out/usr/local/bin/headrace
RUN install -d -m 1777 /out/tmp /out/var/tmp && install -d -m 700 -o 65532 -g 65532 /out/data

FROM node:22-trixie-slim AS sandbox
# tini reaps the processes that a killed sandbox leaves to PID 1.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates python3 python3-pip tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 65532 headrace && useradd --uid 65532 --gid 65532 --home-dir /tmp headrace
COPY --from=build /out/ /
USER 65532:65532
ENV HEADRACE_DATA_DIR=/data
EXPOSE 8080 9090
ENTRYPOINT ["/usr/bin/tini", "--", "/usr/local/bin/headrace"]
CMD ["serve", "--http-addr=:8080", "--grpc-addr=:9090"]

FROM scratch AS minimal
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /
USER 65532:65532
ENV HEADRACE_DATA_DIR=/data HOME=/tmp PATH=/usr/local/bin
EXPOSE 8080 9090
ENTRYPOINT ["/usr/local/bin/headrace"]
CMD ["serve", "--http-addr=:8080", "--grpc-addr=:9090"]
